package sim

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
)

// Transport answers requests in process, whatever host they name. With no
// sockets involved, it works inside a testing/synctest bubble.
func (s *Server) Transport() http.RoundTripper { return transport{s} }

type transport struct{ server *Server }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		_ = req.Body.Close() // a RoundTripper must, and there is nothing to read
	}
	ctx := req.Context()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	r := t.server.answer(req)
	if err := r.wait(ctx); err != nil {
		r.release()
		return nil, err
	}
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)),
		StatusCode:    r.status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        r.header,
		ContentLength: int64(len(r.body.b)),
		Body:          &body{ctx: ctx, reply: r, unread: r.sent()},
		Request:       req,
	}, nil
}

// body lends out a reply's buffer until it is closed. The lock is there because
// a response body may be closed during a Read.
type body struct {
	mu     sync.Mutex
	ctx    context.Context
	reply  *reply
	unread []byte
}

func (b *body) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.reply == nil:
		return 0, http.ErrBodyReadAfterClose
	case b.ctx.Err() != nil:
		return 0, context.Cause(b.ctx)
	case len(b.unread) > 0:
		n := copy(p, b.unread)
		b.unread = b.unread[n:]
		return n, nil
	case b.reply.fault == CutBody:
		return 0, io.ErrUnexpectedEOF
	default:
		return 0, io.EOF
	}
}

func (b *body) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reply != nil {
		b.reply.release()
		b.reply, b.unread = nil, nil
	}
	return nil
}
