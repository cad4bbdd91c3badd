package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"loomwatch/feed/monitor"
	"loomwatch/ui/text"
)

// service is what `sync --follow` and `metrics` share: one feed, followed for others.
type service struct {
	source
	paging monitor.PagingConfig
	listen string
	test   bool
	all    bool

	log     *slog.Logger
	monitor *monitor.Monitor
	running *monitor.Service
	failure error // why it could not be started; then it has neither of those
}

// serviceOnly is the flags that mean nothing to a sync that ends.
var serviceOnly = []string{
	"notify", "pagerduty-url", "hold", "renotify", "heartbeat", "listen", "consumer", "target", "receiver", "all",
	"db", "nights", "bookings", "received", "verify-every",
}

func (s *service) flags(cmd *cobra.Command, listen string) {
	s.paging.Rules.Hold = time.Minute
	f := cmd.Flags()
	f.BoolVar(&s.all, "all", false, "serve every profile, in one process")
	f.StringVar(&s.listen, "listen", listen, "serve /metrics and /healthz on `ADDR`")
	f.StringArrayVar(&s.paging.Notify, "notify", nil,
		"page `WHOM`: slack:URL, pagerduty:KEYFILE, webhook:URL or cmd:COMMAND; a URL may be @FILE; repeatable")
	f.BoolVar(&s.test, "notify-test", false, "send each notifier a marked trigger and its resolve, and exit")
	f.StringVar(&s.paging.PagerDutyURL, "pagerduty-url", monitor.PagerDutyURL, "PagerDuty's Events API v2 is at `URL`")
	f.Var((*duration)(&s.paging.Rules.Hold), "hold", "resolve once the verdict has been ok for `TIME`")
	f.Var((*duration)(&s.paging.Rules.Renotify), "renotify", "remind of an open incident every `TIME`")
	f.StringVar(&s.paging.Heartbeat, "heartbeat", "", "get `URL` or @FILE every minute while loomwatch itself is working")
	s.watchFlags(cmd)
	s.scheduledVerifyFlags(cmd)
	s.source.flags(cmd)
}

// run is the command.
func (s *service) run(cmd *cobra.Command) error {
	if cmd.Flags().Changed("listen") && s.listen == "" {
		return errBadAddress
	}
	services, err := s.chosen(cmd)
	switch {
	case err != nil:
		return err
	case s.test:
		return testNotifiers(cmd.Context(), services)
	}
	return runServices(cmd, services, s.listen, s.all)
}

// chosen is s itself or, with --all, a service for each profile that reads from Doorloom.
func (s *service) chosen(cmd *cobra.Command) (services []*service, err error) {
	if !s.all {
		s.log = newLogger()
		if s.test {
			s.Profile = settingsOf(cmd).profileName()
			return []*service{s}, nil
		}
		return []*service{s}, s.settle(cmd)
	}
	in, address := settingsOf(cmd), ""
	for _, p := range in.file.profiles {
		one := &service{log: newLogger().With("profile", p.name)}
		if err := in.resolve(cmd, p, &one.source, func(c *cobra.Command) { one.flags(c, "") }); err != nil {
			return nil, inProfile(p.name, err)
		}
		if one.listen != "" && address != "" && one.listen != address {
			return nil, usage("the profiles name different addresses to listen on, and one process has one: pass --listen")
		}
		address = cmp.Or(one.listen, address)
		if one.Offline && !s.Offline {
			one.log.Info("left out, since it is offline")
			continue
		}
		one.AwaitKey = len(in.file.profiles) > 1
		services = append(services, one)
	}
	if len(services) == 0 {
		return nil, usage("every profile is offline, so there is no feed to follow")
	}
	s.listen = cmp.Or(address, s.listen)
	return services, nil
}

// runServices starts those that it can, so that one profile's missing file leaves the others
// watched.
func runServices(cmd *cobra.Command, services []*service, address string, labelled bool) (err error) {
	var listener net.Listener
	if address != "" {
		if listener, err = listenOn(address); err != nil {
			return err
		}
		defer func() { _ = listener.Close() }() // serving closes it too
	}
	var running []*monitor.Service
	var opened, unopened []*service
	for _, s := range services {
		s.paging.Listens = listener != nil
		if s.failure = s.open(cmd); s.failure != nil {
			unopened = append(unopened, s)
			continue
		}
		defer func() { err = cmp.Or(err, s.monitor.Close()) }()
		opened, running = append(opened, s), append(running, s.running)
	}
	if len(opened) == 0 {
		return unopened[0].failure
	}
	for _, s := range unopened {
		s.log.Error("not watched, so no heartbeat is sent until a restart", "error", text.Error(s.failure))
	}
	monitor.ShareHeartbeats(running, len(unopened) == 0)
	g, ctx := errgroup.WithContext(cmd.Context())
	if listener != nil {
		newLogger().Info("serving", "url", "http://"+listener.Addr().String()+"/metrics")
		g.Go(func() error { return serve(ctx, listener, serviceHandler(services, labelled)) })
	}
	for _, s := range opened {
		g.Go(func() error {
			var logging sync.WaitGroup
			logging.Go(func() { s.logProblems(ctx) })
			logging.Go(func() { _ = logChanges(ctx, s.monitor, s.log) }) // it only ever ends by being cancelled
			defer logging.Wait()
			return s.running.Run(ctx)
		})
	}
	if labelled {
		g.Go(func() error {
			logTwins(ctx, opened)
			return nil
		})
	}
	return g.Wait()
}

func (s *service) open(cmd *cobra.Command) error {
	paging, err := s.newPaging()
	if err != nil {
		return err
	}
	if len(s.Files) > 0 && len(s.paging.Notify) > 0 {
		return usage("saved events say nothing about the feed now, so --notify does not go with --file")
	}
	if s.Verify.Given() && !s.Receiver {
		const why = "only production's rows are verified on a schedule, and --receiver says that these are"
		if s.Profile == "" {
			return usage(why)
		}
		s.log.Warn("not verifying: " + why)
	}
	if s.Profile != "" && len(s.paging.Notify) == 0 {
		s.log.Warn(s.Profile + " has no notifier, so it pages nobody")
	}
	s.Follow, s.Service, s.Watcher = true, true, s.watcher(paging)
	if s.monitor, err = openMonitor(cmd.Context(), s.Config); err != nil {
		return inProfile(s.Profile, err)
	}
	s.running = s.monitor.NewService(cmd.Name()+" "+s.Profile, paging)
	return nil
}

// watcher tells this service from others that share its directory. One that has no profile
// or key file goes by whom it reports to, and one that reports to nobody has no name.
func (s *service) watcher(paging *monitor.Paging) string {
	switch {
	case s.Profile != "":
		return s.Watcher
	case s.KeyFile != "":
		return "key file " + shellPath(s.KeyFile)
	case paging.Audience() == "" && s.listen == "" && s.paging.Heartbeat == "":
		return ""
	}
	return strings.Join([]string{"service", s.URL, s.listen, s.paging.Heartbeat, paging.Audience()}, " ")
}

// logProblems logs when loomwatch stops working, and when it works again. The first
// moments, before the feed has answered, are no news.
func (s *service) logProblems(ctx context.Context) {
	const every = 10 * time.Second
	for working := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		problem := s.running.Problem()
		if working && problem != nil {
			s.log.Error("loomwatch is not working", "error", text.Error(problem))
		} else if !working && problem == nil {
			s.log.Info("loomwatch is working again")
		}
		working = problem == nil
	}
}

// problem is why the profile is not being watched, or nil.
func (s *service) problem() error {
	if s.failure != nil {
		return errors.New("it could not be started: the log says why")
	}
	return s.running.Problem()
}

func serviceHandler(services []*service, labelled bool) http.Handler {
	registry, mux := prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(collector{services, labelled})
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		var problems []string
		for _, s := range services {
			if problem := s.problem(); problem != nil {
				problems = append(problems, text.Safe(text.Error(inProfile(s.Profile, problem))))
			}
		}
		if len(problems) > 0 {
			http.Error(w, strings.Join(problems, "\n"), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok") // whoever asked has gone
	})
	return mux
}

// inProfile says which profile an error is about, if there is one.
func inProfile(name string, err error) error {
	if name == "" || err == nil {
		return err
	}
	if _, ours := err.(advice); ours { //nolint:errorlint // as in describe
		return advice{fmt.Errorf("profile %s: %w", name, err)}
	}
	return fmt.Errorf("profile %s: %w", name, err)
}
