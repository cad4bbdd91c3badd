package archive

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// The image is made again once more blocks than this are newer, and more than one in so
// many of its own. An archive with fewer loads in about a millisecond, and gets none.
const (
	fewBlocks   = 128
	oneBlockIn  = 32
	imageSchema = `DROP TABLE IF EXISTS index_image;
		CREATE TABLE index_image (layout TEXT NOT NULL, revision INTEGER NOT NULL, size INTEGER NOT NULL,
		blocks INTEGER NOT NULL, identities INTEGER NOT NULL, checksums BLOB NOT NULL)`
)

// useImage gives the first load its start, making an image if that is worth it. Nothing
// depends on there being one, so every failure only leaves more blocks to load.
func (a *Archive) useImage() {
	r, err := readImageRecord(a.db)
	if err == nil && !a.outgrew(r) {
		if a.image, err = openImage(a.imagePath(), r); err == nil {
			return
		}
	}
	if a.outgrew(imageRecord{}) {
		a.saveImage()
	}
	// Where none could be made, an old one is still a start.
	if r, err = readImageRecord(a.db); err == nil {
		a.image, _ = openImage(a.imagePath(), r)
	}
}

// leaveImage spares the next process the blocks that this one wrote.
func (a *Archive) leaveImage() {
	r, err := readImageRecord(a.db)
	if _, missing := os.Stat(a.imagePath()); err != nil || missing != nil {
		r = imageRecord{}
	}
	if a.outgrew(r) {
		a.saveImage()
	}
}

// outgrew reports whether too many blocks have been written since that image.
func (a *Archive) outgrew(r imageRecord) (outgrown bool) {
	err := a.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM headers WHERE revision > ? LIMIT 1 OFFSET ?)`,
		r.revision, max(fewBlocks, r.blocks/oneBlockIn)).Scan(&outgrown)
	return outgrown && err == nil
}

// saveImage makes an image, and wins back some of the room that it takes.
func (a *Archive) saveImage() {
	last, _ := readImageRecord(a.db)
	if a.ifUnlocked(a.replaceImage) == nil {
		_ = a.ifUnlocked(func(tx *sql.Tx) error { return tightenStatuses(tx, last.revision) })
	}
}

// ifUnlocked runs a write transaction, unless it would have to wait. Whoever has the lock
// is writing, and will leave an image.
func (a *Archive) ifUnlocked(change func(*sql.Tx) error) (err error) {
	ctx := context.Background()
	conn, err := a.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() {
		_, restoring := conn.ExecContext(ctx, `PRAGMA `+patience)
		err = errors.Join(err, restoring, conn.Close())
	}()
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout(0)`); err != nil {
		return err
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer rollback(tx)
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// tightenStatuses stores again, in order, the statuses written since a revision. History
// is read newest first, which leaves their pages half empty.
func tightenStatuses(tx *sql.Tx, since int64) error {
	_, err := tx.Exec(`
		CREATE TEMP TABLE moved AS SELECT * FROM statuses WHERE block IN (SELECT block FROM headers WHERE revision > ?);
		DELETE FROM statuses WHERE block IN (SELECT block FROM moved);
		INSERT INTO statuses SELECT * FROM moved ORDER BY rowid;
		DROP TABLE moved`, since)
	return err
}

// replaceImage holds the archive's write lock throughout. So there is one writer at a time,
// and no image can bring back what a prune has dropped meanwhile. It needs no draft and no
// sync, since a file that was cut short fails its checksums.
func (a *Archive) replaceImage(tx *sql.Tx) error {
	st, err := readState(tx)
	if err != nil || st.HeaderVersion != headerVersion {
		return cmp.Or(err, errStaleHeaders)
	}
	// Someone who can't write to the archive finds that out here, before its image is touched.
	if _, err := tx.Exec(imageSchema); err != nil {
		return err
	}
	file, err := a.createImage()
	if err != nil {
		return err
	}
	r, err := writeImage(tx, file)
	if err = cmp.Or(err, file.Close()); err == nil {
		_, err = tx.Exec(`INSERT INTO index_image VALUES (?, ?, ?, ?, ?, ?)`,
			imageLayout, st.Revision, r.size, r.blocks, r.identities, r.checksums)
	}
	if err != nil {
		return errors.Join(err, a.removeImage())
	}
	return nil
}

// createImage never writes to the old file, which other processes may have mapped.
// The new one is shared as any file in its directory is, and no further than the archive.
func (a *Archive) createImage() (*os.File, error) {
	archive, err := os.Stat(a.path)
	if err != nil {
		return nil, err
	}
	dir, err := os.Stat(filepath.Dir(a.imagePath()))
	if err != nil {
		return nil, err
	}
	if err := a.removeImage(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(a.imagePath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, private)
	if err == nil {
		_ = file.Chmod(modeIn(dir) & archive.Mode()) // failing that, it is its maker's alone
	}
	return file, err
}

func (a *Archive) removeImage() error {
	if a.path == "" {
		return nil
	}
	if err := os.Remove(a.imagePath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
