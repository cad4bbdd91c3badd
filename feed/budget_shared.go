package feed

import (
	"encoding/json"
	"errors"
	"time"

	"loomwatch/feed/archive"
)

// After the budget file has failed, it is left alone for this long.
const retryFileAfter = time.Second

// sharedLedger is this process's copy of the ledger in the archive directory.
// While the file can't be used, the copy carries on alone.
type sharedLedger struct {
	ledger
	file *archive.BudgetFile
	// A limit belongs to a key at one endpoint, and the key may be replaced while we run.
	owner func() string

	readAt   time.Time
	problem  error // why the file can't be written; nil once it has been
	failedAt time.Time
}

// refresh takes in what other processes have written, unless the copy is younger than maxAge.
func (s *sharedLedger) refresh(maxAge time.Duration) {
	if time.Since(s.readAt) < maxAge {
		return
	}
	s.readAt = time.Now()
	if s.problem == nil {
		data, err := s.file.Read(s.owner())
		if err == nil {
			err = s.adopt(data)
		}
		s.noteProblem(err)
	}
	if moved := s.followClock(wallClock()); moved || s.problem != nil {
		s.update(func(*ledger) {})
	}
}

// update makes one change to the ledger, in the file if it can.
func (s *sharedLedger) update(change func(*ledger)) {
	changed := false
	apply := func() {
		now := wallClock()
		s.followClock(now)
		change(&s.ledger)
		s.WrittenAt, changed = now, true
	}
	if s.problem == nil || time.Since(s.failedAt) >= retryFileAfter {
		s.noteProblem(s.file.Update(s.owner(), func(old []byte) ([]byte, error) {
			if err := s.adopt(old); err != nil {
				return nil, err
			}
			apply()
			return json.Marshal(s.ledger)
		}))
	}
	if !changed {
		apply()
	}
}

// adopt replaces the copy with a stored ledger, but keeps the waits that never
// reached the file. Where nothing is stored, the copy is the best there is.
func (s *sharedLedger) adopt(data []byte) error {
	if data == nil {
		return nil
	}
	var stored ledger
	if err := json.Unmarshal(data, &stored); err != nil {
		return errors.Join(archive.ErrDamaged, err)
	}
	if s.problem != nil {
		s.followClock(wallClock())
		stored.followClock(wallClock())
		stored.BlockedUntil, stored.SlowUntil = later(stored.BlockedUntil, s.BlockedUntil), later(stored.SlowUntil, s.SlowUntil)
		stored.Sent.Last = later(stored.Sent.Last, s.Sent.Last)
	}
	s.ledger = stored
	return nil
}

func (s *sharedLedger) noteProblem(err error) {
	s.problem = err
	if err != nil {
		s.failedAt = time.Now()
	}
	if errors.Is(err, archive.ErrDamaged) {
		// What was lost may have been a 429.
		s.SlowUntil = later(s.SlowUntil, wallClock().Add(time.Minute))
	}
}

// wallClock is the time as other processes see it. Unlike the monotonic clock, it runs while a laptop sleeps.
func wallClock() time.Time { return time.Now().Round(0) }
