package child

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"sync"

	_ "github.com/mattn/go-sqlite3" // the floor's database
)

// floorServer does the least that a durable write and a watch by request can do.
type floorServer struct {
	insert *sql.Stmt

	mu     sync.Mutex
	parked []chan []byte
}

func floor(address, file string) error {
	db, err := sql.Open("sqlite3", file+"?_journal=WAL&_sync=FULL")
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec("CREATE TABLE log (value TEXT)"); err != nil {
		return err
	}
	// Syncing a log that grows costs more, so fill it to its steady size first.
	if _, err := db.Exec("INSERT INTO log VALUES (zeroblob(8 << 20))"); err != nil {
		return err
	}
	insert, err := db.Prepare("INSERT INTO log VALUES (?)")
	if err != nil {
		return err
	}
	s := &floorServer{insert: insert}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /", s.write)
	routes.HandleFunc("GET /next", s.next)
	routes.HandleFunc("GET /parked", s.countParked)
	return http.ListenAndServe(address, routes)
}

func (s *floorServer) write(w http.ResponseWriter, r *http.Request) {
	value, err := io.ReadAll(r.Body)
	if err == nil {
		_, err = s.insert.Exec(value)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	s.mu.Lock()
	woken := s.parked
	s.parked = nil
	s.mu.Unlock()
	for _, watcher := range woken {
		watcher <- value
	}
	_, _ = w.Write(value)
}

func (s *floorServer) next(w http.ResponseWriter, r *http.Request) {
	written := make(chan []byte, 1)
	s.mu.Lock()
	s.parked = append(s.parked, written)
	s.mu.Unlock()
	select {
	case value := <-written:
		_, _ = w.Write(value)
	case <-r.Context().Done():
	}
}

func (s *floorServer) countParked(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprint(w, len(s.parked))
}
