version: "2"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, lll, unconvert, unparam, usestdlibvars, wastedassign]
  exclusions:
    rules:
      - { path: _test\.go, linters: [lll] } # envelopes and whole verdicts stand on one line there
  settings:
    lll: { line-length: 140 }
    # Imports run downwards in the table of docs/architecture.md. Tests may import anything.
    depguard:
      rules:
        no-io:
          files: ["**/model/**", "!$test", "!**/model/expect/**"]
          deny:
            - { pkg: os, desc: the model does no I/O }
            - { pkg: net, desc: the model does no I/O }
        bubble-tea:
          files: ["!**/ui/*.go", "!**/ui/widget/*.go"]
          deny:
            - { pkg: github.com/charmbracelet/bubble, desc: only ui and ui/widget know Bubble Tea }
            - { pkg: github.com/charmbracelet/lipgloss, desc: only ui and ui/widget know Lip Gloss }
        alone:
          files: ["**/model/*.go", "**/feed/sim/*.go", "**/feed/web/*.go", "**/feed/shell/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: loomwatch, desc: this package imports none of ours }]
        index:
          files: ["**/model/index/*.go", "**/feed/file/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        state:
          files: ["**/model/state/*.go", "**/feed/archive/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/index$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        health:
          files: ["**/model/health/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/index$, loomwatch/model/state$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        query:
          files: ["**/model/query/*.go", "**/ui/text/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/index$, loomwatch/model/state$, loomwatch/model/health$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        feed:
          files: ["**/feed/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/index$, loomwatch/model/health$, loomwatch/feed/archive$, loomwatch/feed/web$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        database:
          files: ["**/feed/database/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/feed/web$]
          deny: [{ pkg: loomwatch, desc: databases know nothing of events }]
        apply:
          files: ["**/feed/apply/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/index$, loomwatch/feed/database$, loomwatch/feed/web$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        store:
          files: ["**/feed/apply/store/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/index$, loomwatch/feed/apply$, loomwatch/feed/database$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        webhook:
          files: ["**/feed/apply/webhook/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/index$, loomwatch/model/health$, loomwatch/feed/apply$, loomwatch/feed/web$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        notify:
          files: ["**/feed/notify/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/health$, loomwatch/feed/shell$, loomwatch/feed/web$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        receiver:
          files: ["**/feed/receiver/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/state$, loomwatch/feed/database$, loomwatch/feed/file$, loomwatch/feed/shell$]
          deny: [{ pkg: loomwatch, desc: imports run downwards }]
        widget:
          files: ["**/ui/widget/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/ui/text$]
          deny: [{ pkg: loomwatch, desc: widgets know nothing of events }]
        ui:
          files: ["**/ui/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model, loomwatch/feed/monitor$, loomwatch/ui/text$, loomwatch/ui/widget$, loomwatch/ui/unasked$]
          deny: [{ pkg: loomwatch, desc: ui reaches the feed only through feed/monitor }]
        cli:
          files: ["**/ui/cli/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model, loomwatch/feed/monitor$, loomwatch/feed/sim$, loomwatch/feed/web$, loomwatch/ui$, loomwatch/ui/text$]
          deny: [{ pkg: loomwatch, desc: commands reach the feed only through feed/monitor }]
        main:
          files: ["**/main.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/ui/cli$]
          deny: [{ pkg: loomwatch, desc: main imports only ui/cli }]
        monitor:
          files: ["**/feed/monitor/*.go", "!$test"]
          deny:
            - { pkg: loomwatch/ui, desc: the monitor knows no screen }
            - { pkg: loomwatch/feed/sim, desc: the monitor knows no simulator }
