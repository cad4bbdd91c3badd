package dbtest

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// server is one database server, shared by a test binary.
type server struct {
	name     string
	owner    string // who runs it when the tests run as root
	programs []string
	launch   func(s *server, port string) (setup, serve *exec.Cmd, err error)

	once          sync.Once
	started       atomic.Bool
	err           error
	dir, port     string
	url           string // up to the database's name
	adminDatabase string
	admin         *sql.DB
	process       *os.Process
	exited        chan struct{}
}

func (s *server) file(name string) string { return filepath.Join(s.dir, name) }

func (s *server) start() (err error) {
	s.dir, err = os.MkdirTemp("", "loomwatch-db-")
	if err != nil {
		return err
	}
	s.port, err = freePort()
	if err != nil {
		return err
	}
	if err := writeCertificate(s.dir); err != nil {
		return err
	}
	setup, serve, err := s.launch(s, s.port)
	if err != nil {
		return err
	}
	serve.Dir = s.dir
	if err := confine(s.owner, s.dir, serve); err != nil {
		return err
	}
	if setup != nil {
		setup.Dir, setup.SysProcAttr = serve.Dir, serve.SysProcAttr
		if output, err := setup.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
	}
	var log bytes.Buffer
	serve.Stdout, serve.Stderr = &log, &log
	if err := s.supervise(serve); err != nil {
		return err
	}
	s.admin, err = open(s.url + s.adminDatabase)
	if err != nil {
		return err
	}
	_, err = backoff.Retry(context.Background(), func() (struct{}, error) {
		select {
		case <-s.exited:
			return struct{}{}, backoff.Permanent(fmt.Errorf("it exited:\n%s", &log))
		default:
			return struct{}{}, s.admin.Ping()
		}
	}, backoff.WithBackOff(backoff.NewConstantBackOff(25*time.Millisecond)), backoff.WithMaxElapsedTime(time.Minute))
	return err
}

func (s *server) supervise(serve *exec.Cmd) error {
	started := make(chan error)
	s.exited = make(chan struct{})
	go func() {
		// The signal for a parent's death is tied to the thread that started the child.
		runtime.LockOSThread()
		defer close(s.exited)
		err := serve.Start()
		s.process = serve.Process
		started <- err
		if err == nil {
			_ = serve.Wait() // it ends by our signal
		}
	}()
	return <-started
}

func (s *server) stop() {
	if s.admin != nil {
		_ = s.admin.Close()
	}
	if s.process != nil {
		// Each server takes SIGQUIT as an order to stop without waiting for clients.
		_ = s.process.Signal(syscall.SIGQUIT)
		<-s.exited
	}
	if s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
}

func freePort() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return port, l.Close()
}
