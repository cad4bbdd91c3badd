package monitor

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"loomwatch/feed/archive"
	"loomwatch/feed/file"
	"loomwatch/model"
)

// A pipe that ends within this time, as one from cat does, is treated as a file.
const briefPipe = 500 * time.Millisecond

func isPipe(r io.Reader) bool {
	f, isFile := r.(*os.File)
	if !isFile {
		return true
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0
}

func awaitBriefly(pipes *sync.WaitGroup) {
	ended := make(chan struct{})
	go func() {
		pipes.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(briefPipe):
	}
}

// followPipe stores events as they come, until the pipe or the monitor closes.
func (m *Monitor) followPipe(a *archive.Archive, in *input, source io.ReadCloser) {
	store := func(records []model.Record) error { return storeRecords(a, in, records) }
	summary, err := m.fileOptions().Follow(m.ctx, in.name, source, store, func(sofar file.Summary) {
		m.update(func() {
			// A log's foreign lines never stop coming, so only a new kind of warning or a loss is news.
			if sofar.Torn == in.summary.Torn && len(sofar.Warnings) == len(in.summary.Warnings) {
				sofar.Warnings = in.summary.Warnings
			}
			in.summary = sofar
		})
	})
	_ = source.Close() // it was only read
	if m.ctx.Err() == nil {
		err = cmp.Or(err, a.Merge(&archive.Page{Head: summary.Head}))
		m.update(func() { in.summary, in.err, in.open = summary, err, false })
	}
}

// update makes a change under the lock, and tells those who wait for one.
func (m *Monitor) update(change func()) {
	m.mu.Lock()
	change()
	m.mu.Unlock()
	m.notify()
}

// pipeState is the connection of a monitor that reads files. The caller holds the lock.
func (m *Monitor) pipeState() (link model.Connection) {
	var told []string
	for _, in := range m.inputs {
		link.PipeOpen = link.PipeOpen || in.open
		switch {
		case in.followed && in.err != nil:
			told = append(told, in.err.Error())
		case in.followed:
			told = append(told, in.summary.Warnings...)
		}
	}
	link.Notice.Text = strings.Join(told, "; ")
	return link
}
