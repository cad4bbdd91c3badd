package archive

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"loomwatch/model"
)

// Listing is an archive in a directory, and what its state says.
type Listing struct {
	Name
	Err   error // why the state can't be read
	state state
}

// BaseURL is where the archive's feed is read; "" until a key has proved that.
func (l Listing) BaseURL() string { return l.state.Owners.BaseURL }

// NamedIntegration is the integration as the archive's events name it.
func (l Listing) NamedIntegration() model.Integration { return l.state.Integration }

// Polled reports whether the archive has ever had a reply.
func (l Listing) Polled() bool { return !l.state.PolledAt.IsZero() }

// OwnedBy reports whether that key has proved to read the archive's feed.
func (l Listing) OwnedBy(o Owner) bool { return l.state.Owners.has(o) }

// List reads the state of the archives that keep accepts. The most recently polled
// come first.
func (d Dir) List(keep func(Name) bool) ([]Listing, error) {
	names, err := d.names()
	var listings []Listing
	for _, n := range names {
		if keep(n) {
			listings = append(listings, d.peek(n))
		}
	}
	slices.SortFunc(listings, func(a, b Listing) int {
		return cmp.Or(b.state.PolledAt.Compare(a.state.PolledAt), cmp.Compare(b.Generation, a.Generation))
	})
	return listings, err
}

func (d Dir) peek(n Name) Listing {
	a, err := connect(d.Path(n))
	if err != nil {
		return Listing{Name: n, Err: err}
	}
	st, err := readState(a.db)
	return Listing{n, errors.Join(a.explain(err), a.Close()), st}
}

// UsersOf lists the archives that have a cursor under a handler's key, or a re-send under
// its name. One that can't be read is left out.
func (d Dir) UsersOf(key, name string) ([]Listing, error) {
	return d.List(func(n Name) (used bool) {
		a, err := connect(d.Path(n))
		if err != nil {
			return false
		}
		defer func() { _ = a.Close() }()
		err = a.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM webhook_cursors WHERE target = ?)
			OR EXISTS (SELECT 1 FROM actions WHERE target = ?)`, key, name).Scan(&used)
		return used && err == nil
	})
}

// Siblings reports whether two archives are of one host and integration. They hold
// the feeds of different base URLs, or one feed before and after a reset.
func (n Name) Siblings(o Name) bool { return n.Host == o.Host && n.Integration == o.Integration }

// successor is the archive that has taken l's place, or l itself.
func successor(l Listing, listings []Listing) Listing {
	latest := l
	for _, o := range listings {
		switch {
		case !l.Siblings(o.Name):
		case l.BaseURL() != "" && o.BaseURL() == l.BaseURL():
			return o // the most recently polled, so a feed that comes back is followed too
		case l.BaseURL() == "" && (o.BaseURL() == "" || o.state.Owners.Adopted) && o.Generation > latest.Generation:
			latest = o // among archives from before base URLs were kept, only the number tells
		}
	}
	if latest.Name != l.Name {
		return successor(latest, listings)
	}
	return l
}

// Latest is the archive that n's feed now goes to: another one after a reset.
func (d Dir) Latest(n Name) (Name, error) {
	names, err := d.names()
	if !slices.ContainsFunc(names, func(o Name) bool { return o != n && o.Siblings(n) }) {
		return n, err
	}
	listings, err := d.List(n.Siblings)
	if i := slices.IndexFunc(listings, func(l Listing) bool { return l.Name == n }); i >= 0 && listings[i].Err == nil {
		n = successor(listings[i], listings).Name
	}
	return n, err
}

// Choose finds the archive to use offline. The choice is a slug, an id or a file
// name, and may be empty when there is only one feed.
func (d Dir) Choose(choice string) (Name, error) {
	names, err := d.names()
	switch i := slices.IndexFunc(names, func(n Name) bool { return n.File() == choice }); {
	case err != nil:
		return Name{}, err
	case i >= 0:
		return names[i], nil
	case len(names) == 0:
		return Name{}, model.WithRemedy(fmt.Errorf("there is no archive in %s yet", d), model.SyncOrNameArchive)
	case len(names) == 1 && choice == "":
		return names[0], nil
	}
	listings, err := d.List(func(Name) bool { return true })
	if err != nil {
		return Name{}, err
	}
	var matches []Name
	var labels []string
	for _, l := range listings {
		if successor(l, listings).Name != l.Name {
			continue
		}
		labels = append(labels, l.label())
		if choice == "" || strings.EqualFold(choice, l.state.Integration.Slug) || choice == strconv.FormatInt(l.Integration, 10) {
			matches = append(matches, l.Name)
		}
	}
	if len(matches) != 1 {
		slices.Sort(labels)
		return Name{}, model.WithRemedy(fmt.Errorf("%s holds %s", d, strings.Join(labels, ", ")), model.ChooseArchive)
	}
	return matches[0], nil
}

func (l Listing) label() string {
	switch {
	case l.Err != nil:
		return l.File() + " (unreadable)"
	case l.BaseURL() == "":
		return fmt.Sprintf("%s (%s)", l.File(), l.state.Integration.Slug)
	}
	return fmt.Sprintf("%s (%s) from %s", l.File(), l.state.Integration.Slug, l.BaseURL())
}
