package archive

import (
	"context"
	"database/sql"
)

// The first service to run makes its table, so an archive may be without one.
const servicesTable = `CREATE TABLE IF NOT EXISTS services (id TEXT PRIMARY KEY, report TEXT NOT NULL)`

// Reports is what each service last put in the archive, by its id.
func (a *Archive) Reports() (map[string][]byte, error) {
	tx, err := a.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, a.explain(err)
	}
	defer rollback(tx)
	var exists bool
	if err = tx.QueryRow(`SELECT count(*) FROM sqlite_schema WHERE name = 'services'`).Scan(&exists); !exists {
		return nil, a.explain(err)
	}
	reports := map[string][]byte{}
	err = each(tx, func(rows *sql.Rows) error {
		var id string
		var report []byte
		err := rows.Scan(&id, &report)
		reports[id] = report
		return err
	}, `SELECT id, report FROM services`)
	return reports, a.explain(err)
}

// PutReports replaces the reports of those ids. A nil one is deleted.
func (a *Archive) PutReports(reports map[string][]byte) error {
	return a.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(servicesTable)
		for id, report := range reports {
			switch {
			case err != nil:
			case report == nil:
				_, err = tx.Exec(`DELETE FROM services WHERE id = ?`, id)
			default:
				_, err = tx.Exec(`REPLACE INTO services VALUES (?, ?)`, id, string(report))
			}
		}
		return err
	})
}
