package feed

import (
	"errors"
	"fmt"
	"slices"

	"loomwatch/feed/archive"
	"loomwatch/model"
)

// home decides which archive the feed belongs in. Until an event has named the
// integration that is a guess, or a throwaway.
type home struct {
	dir  archive.Dir
	host string

	archive *archive.Archive
	name    archive.Name // zero for a throwaway
	left    archive.Name // the last archive that turned out not to match the feed
	// Readers may still hold an archive that was left, so all stay open to the end.
	opened []*archive.Archive
}

func (h *home) guess() error {
	name, found, err := h.dir.LastUsed(h.host)
	switch {
	case err != nil:
		return err
	case !found:
		return h.leave()
	}
	a, err := archive.Open(h.dir.Path(name))
	return h.use(name, a, err)
}

func (h *home) use(name archive.Name, a *archive.Archive, err error) error {
	if err == nil {
		h.archive, h.name, h.opened = a, name, append(h.opened, a)
	}
	return err
}

// leave gives up the current archive, which does not match the feed. Whether the
// feed was reset or is another integration's shows with its first event.
func (h *home) leave() error {
	h.left = h.name
	a, err := archive.Throwaway(model.Feed{})
	return h.use(archive.Name{}, a, err)
}

// enter opens the integration's archive. The notice is set when that is a new
// file for a feed that was reset.
func (h *home) enter(integration model.Integration, head int64) (notice string, err error) {
	name := archive.Name{Host: h.host, Integration: integration.ID, Generation: 1}
	if h.left.Integration == integration.ID {
		name.Generation = h.left.Generation + 1
		notice = fmt.Sprintf("The feed was reset, so a new archive was started. The old events are kept: "+
			"open them with --offline --integration %s", h.left.File())
	}
	if name, err = h.dir.Latest(name); err != nil {
		return "", err
	}
	a, err := h.open(name, integration)
	// A head that has fallen shows that the throwaway followed another feed.
	if err == nil && h.name == (archive.Name{}) && h.archive.Snapshot().Head <= head {
		err = h.archive.HandOver(a)
	}
	if err != nil {
		return "", err
	}
	h.archive, h.name, h.left = a, name, archive.Name{}
	return notice, nil
}

func (h *home) open(name archive.Name, integration model.Integration) (*archive.Archive, error) {
	if i := slices.IndexFunc(h.opened, func(a *archive.Archive) bool { return a.Path() == h.dir.Path(name) }); i >= 0 {
		return h.opened[i], h.opened[i].Refresh()
	}
	a, err := h.dir.Open(name, integration)
	if err == nil {
		h.opened = append(h.opened, a)
	}
	return a, err
}

func (h *home) close() (err error) {
	for _, a := range h.opened {
		err = errors.Join(err, a.Close())
	}
	return err
}
