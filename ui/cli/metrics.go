package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"loomwatch/model"
	"loomwatch/model/health"
)

func newMetrics() *cobra.Command {
	var s service
	cmd := &cobra.Command{
		Use:   "metrics",
		Short: "Follow the feed and serve Prometheus metrics",
		Long: "Run the service, as sync --follow does, and serve /metrics and /healthz.\n" +
			"A figure that is not known is left out, never given as 0.",
		Example: "  loomwatch metrics --listen 127.0.0.1:9797 --consumer pms=file:/var/lib/pms/cursor",
		Args:    noArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return s.run(cmd) },
	}
	s.flags(cmd, "127.0.0.1:9797")
	return cmd
}

const upHelp = "1 while loomwatch itself is working, as /healthz says."

// collector describes nothing in advance, since gauges come and go with what is known.
type collector struct {
	services []*service
	labelled bool
}

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	for _, s := range c.services {
		if s.failure != nil {
			out := gauges{to, []string{"integration", s.Profile, "profile", s.Profile}}
			out.verdict(health.Unknown)
			gauge(out, "up", upHelp, truth(false))
			continue
		}
		a, out := s.running.View().Assessment, gauges{to: to}
		if c.labelled {
			// Two profiles may have one slug, at different URLs, or none yet.
			out.labels = []string{"integration", cmp.Or(a.Snapshot.Integration.Slug, s.Profile), "profile", s.Profile}
		}
		out.collect(a)
		gauge(out, "up", upHelp, truth(s.running.Problem() == nil))
	}
}

// gauges is where metrics go, and the labels that they all have.
type gauges struct {
	to     chan<- prometheus.Metric
	labels []string
}

// gauge sends a metric if its value is known. Labels come as name, value, ….
func gauge[N int | int64](out gauges, name, help string, value *N, labels ...string) {
	if value == nil {
		return
	}
	labels = slices.Concat(out.labels, labels)
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, strings.ToValidUTF8(labels[i+1], "?"))
	}
	out.to <- prometheus.MustNewConstMetric(prometheus.NewDesc("loomwatch_"+name, help, names, nil), prometheus.GaugeValue,
		float64(*value), values...)
}

func truth(b bool) *int {
	if b {
		return new(1)
	}
	return new(0)
}

func (out gauges) verdict(current health.Level) {
	for _, level := range health.Levels {
		gauge(out, "verdict", "1 for the current verdict and 0 for the others.", truth(level == current), "verdict", level.String())
	}
}

// collect takes its figures from status --json, so that the two can't disagree.
func (out gauges) collect(a *health.Assessment) {
	st, s := newStatusJSON(a), a.Snapshot
	out.verdict(a.Verdict.Level)
	gauge(out, "latest_sequence", "The feed's head at the last good poll.", st.LatestSequence)
	gauge(out, "last_poll_timestamp_seconds", "When the last good poll began, on this machine's clock.",
		when(a.Polled(), s.PolledAt.Add(-s.ClockOffset).Unix()))
	gauge(out, "monitor_lag_events", "The head minus the newest sequence read.", st.Monitor.Lag)
	gauge(out, "history_complete", "1 when nothing that Doorloom retains is unread.", truth(st.Monitor.Complete))
	gauge(out, "status_age_seconds", "Time since the stalest open status was read.", st.Monitor.StatusAge)
	gauge(out, "delivery_open_events", "Events that are pending, delivering or failed.", st.Delivery.Open)
	gauge(out, "delivery_oldest_open_seconds", "Age of the oldest open event, counting those it superseded.", st.Delivery.Oldest)
	gauge(out, "delivery_refusing_seconds", "How long the endpoint has refused Doorloom; 0 if it is not refusing.", st.Delivery.Refusing)
	gauge(out, "last_event_age_seconds", "Time since Doorloom's newest event.", st.LastEventAge)
	gauge(out, "monitor_clock_offset_seconds", "Doorloom's clock minus this machine's.", st.Monitor.ClockOffset)
	gauge(out, "at_risk_events", "Undelivered events that leave stale data at the receiver.", st.Delivery.AtRisk)
	gauge(out, "api_limit_requests", "The API's rate limit: the requests allowed in one window.",
		when(a.Connection.Limit > 0, a.Connection.Limit))
	gauge(out, "api_remaining_requests", "What is left of the rate limit in this window.",
		when(a.Connection.Limit > 0, a.Connection.Remaining))
	for kind, mix := range s.Counts {
		for status, n := range mix {
			documented := model.Type(kind) != model.OtherType && model.Status(status) != model.NoStatus && model.Status(status) != model.OtherStatus
			gauge(out, "events", "Events in the archive.", when(n > 0 || documented && a.Polled(), n),
				"type", model.Type(kind).String(), "status", model.Status(status).String())
		}
	}
	for _, n := range a.Service.Notifiers {
		gauge(out, "notifier_up", "0 while the notifier's last attempt has failed.", truth(n.Problem == ""), "notifier", n.Name)
		gauge(out, "notifier_waiting_pages", "Pages that the notifier has yet to accept.", &n.Waiting, "notifier", n.Name)
	}
	for _, c := range st.Consumers {
		gauge(out, "consumer_up", "1 when the consumer's cursor could be read.", truth(c.Cursor != nil), "consumer", c.Name)
		gauge(out, "consumer_lag_events", "The head minus the consumer's cursor.", c.Lag, "consumer", c.Name)
		gauge(out, "consumer_age_seconds", "Age of the first event past the consumer's cursor.", c.Age, "consumer", c.Name)
		gauge(out, "consumer_expires_in_seconds", "Time until Doorloom drops that event.", c.ExpiresIn, "consumer", c.Name)
	}
}
