package feed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

// selector finds the archive that the key's feed belongs in. No other is ever shown.
//
// A key that has proved itself before gets its archive at once. Otherwise an empty
// throwaway is shown until an event names the integration. Each archive of that
// integration is then tried with one poll, and a new one is made only when all
// have turned out to hold other feeds.
type selector struct {
	dir   archive.Dir
	host  string
	owner archive.Owner
	admit func(model.Integration) error

	shown   *archive.Archive
	reading *archive.Archive // what replies are weighed against: shown, or one on trial
	search  *search          // nil unless the feed's archive is being looked for
	left    archive.Name     // the last shown archive that turned out to hold another feed
	// unclaimed is the file of an archive that an event might prove to be this key's.
	unclaimed string

	blank     *archive.Archive // the latest throwaway
	createdAt time.Time
	files     map[archive.Name]*archive.Archive
	// Readers may still hold an archive that was left, so these stay open to the end.
	everShown []*archive.Archive
}

// start shows the archive that the key last proved to be its own, if there is one.
func (sel *selector) start(owner archive.Owner) error {
	sel.owner, sel.search, sel.left, sel.unclaimed = owner, nil, archive.Name{}, ""
	listings, err := sel.dir.List(func(n archive.Name) bool { return n.Host == sel.host })
	if err = errors.Join(err, sel.showBlank()); err != nil {
		return err
	}
	i := slices.IndexFunc(listings, func(l archive.Listing) bool { return l.OwnedBy(owner) })
	if i < 0 {
		sel.unclaimed = possiblyOurs(listings, owner)
		return nil
	}
	if refusal := sel.admit(listings[i].NamedIntegration()); refusal != nil {
		return nil //nolint:nilerr // the first reply is refused for the same reason
	}
	a, err := sel.open(listings[i].Name, model.Integration{ID: listings[i].Integration})
	if err == nil {
		sel.show(a)
	}
	return err
}

func possiblyOurs(listings []archive.Listing, owner archive.Owner) (file string) {
	for _, l := range listings {
		if l.Err == nil && cmp.Or(l.BaseURL(), owner.BaseURL) == owner.BaseURL {
			return l.File()
		}
	}
	return ""
}

// hidden tells of an archive that is not shown because the feed serves no event to prove it by.
func (sel *selector) hidden() model.Notice {
	s := sel.shown.Snapshot()
	if sel.shown != sel.blank || sel.unclaimed == "" || s.Head == 0 || len(s.Unread()) > 0 {
		return model.Notice{}
	}
	return model.Notice{
		Text:        "Doorloom serves no event that shows whose key this is, so an archive that may be its own is not in use.",
		KeptArchive: sel.unclaimed,
	}
}

func (sel *selector) show(a *archive.Archive) {
	sel.shown, sel.reading = a, a
	if !slices.Contains(sel.everShown, a) {
		sel.everShown = append(sel.everShown, a)
	}
}

func (sel *selector) showBlank() error {
	if sel.blank == nil || sel.blank.Snapshot().HeadKnown {
		blank, err := archive.Throwaway(model.Feed{})
		if err != nil {
			return err
		}
		sel.blank = blank
	}
	sel.show(sel.blank)
	return nil
}

func (sel *selector) open(name archive.Name, integration model.Integration) (*archive.Archive, error) {
	if a := sel.files[name]; a != nil {
		return a, a.Refresh()
	}
	a, err := sel.dir.Open(name, integration)
	if err == nil {
		sel.files[name] = a
	}
	return a, err
}

// nameOf is the zero Name for a throwaway.
func (sel *selector) nameOf(a *archive.Archive) archive.Name {
	for name, file := range sel.files {
		if file == a {
			return name
		}
	}
	return archive.Name{}
}

// onTrial reports whether the archive being read has yet to be proved this key's.
func (sel *selector) onTrial() bool { return sel.reading != sel.shown }

func (sel *selector) trials() int {
	if sel.search == nil {
		return 0
	}
	return sel.search.trials
}

// abandonTrial starts the search again, for the archives are no longer as they were listed.
func (sel *selector) abandonTrial() error {
	sel.search = nil
	return sel.showBlank()
}

// claim is what a page must store with it to end the search, if there is one.
func (sel *selector) claim(now time.Time) (claim *archive.Claim, err error) {
	if sel.search != nil && sel.reading != sel.blank {
		claim = &archive.Claim{Owner: sel.owner, Empty: sel.search.empty}
		claim.Resets, err = sel.resets(now)
	}
	return claim, err
}

// settle ends the search once the claim is stored. The notice tells of an archive that was left.
func (sel *selector) settle(claim *archive.Claim, head int64, now time.Time) (notice model.Notice, err error) {
	name := sel.nameOf(sel.reading)
	// A head that has fallen shows that the throwaway followed another feed.
	if s := sel.shown.Snapshot(); sel.shown == sel.blank && s.HeadKnown && s.Head <= head {
		if err := sel.blank.HandOver(sel.reading); err != nil {
			return notice, err
		}
	}
	notice = sel.notice(name, claim.Empty)
	if claim.Empty {
		sel.createdAt = now
	}
	sel.show(sel.reading)
	sel.search, sel.left = nil, archive.Name{}
	for name, a := range sel.files {
		if !slices.Contains(sel.everShown, a) {
			err = errors.Join(err, a.Close())
			delete(sel.files, name)
		}
	}
	return notice, err
}

func (sel *selector) notice(entered archive.Name, created bool) model.Notice {
	old := cmp.Or(sel.left, sel.nameOf(sel.shown))
	if !old.Siblings(entered) && created {
		old = archive.Name{}
		for name := range sel.search.found {
			if sel.files[name] != nil && name.Siblings(entered) && name != entered && name.Generation > old.Generation {
				old = name
			}
		}
	}
	text := "The feed was reset, so a new archive was started."
	switch other := sel.search.elsewhere; {
	case created && !old.Siblings(entered) && other.BaseURL() != "":
		return model.Notice{Text: fmt.Sprintf("A new archive was started for this base URL. The events and acknowledgements "+
			"that were read through %s stay in %s.", other.BaseURL(), other.File())}
	case !old.Siblings(entered) || old == entered:
		return model.Notice{}
	case !created:
		text = fmt.Sprintf("The feed was reset or has come back, so %s is the archive now.", entered.File())
	case sel.files[old].Snapshot().BaseURL == "":
		text = "The feed was reset, or the old archive is another URL's, so a new one was started."
	}
	return model.Notice{Text: text, KeptArchive: old.File()}
}

func (sel *selector) close() (err error) {
	for _, a := range sel.files {
		if !slices.Contains(sel.everShown, a) {
			err = errors.Join(err, a.Close())
		}
	}
	for _, a := range sel.everShown {
		err = errors.Join(err, a.Close())
	}
	return err
}
