version: "2"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [depguard, errorlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    # Imports run one way; docs/architecture.md has the picture. Tests may import anything.
    depguard:
      rules:
        model:
          files: ["**/model/*.go", "!$test"]
          deny:
            - { pkg: loomwatch, desc: model imports none of ours }
            - { pkg: os, desc: model does no I/O }
            - { pkg: net, desc: model does no I/O }
        above-model:
          files: ["**/model/query/*.go", "**/feed/archive/*.go", "**/feed/file/*.go", "**/feed/sim/*.go", "**/feed/web/*.go", "**/ui/text/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$]
          deny: [{ pkg: loomwatch, desc: this package imports only model }]
        target:
          files: ["**/feed/target/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/feed/web$]
          deny: [{ pkg: loomwatch, desc: feed/target imports only model and feed/web }]
        feed:
          files: ["**/feed/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/feed/archive$, loomwatch/feed/web$]
          deny: [{ pkg: loomwatch, desc: "feed imports only model, feed/archive and feed/web" }]
        monitor:
          files: ["**/feed/monitor/*.go", "!$test"]
          deny:
            - { pkg: loomwatch/ui, desc: the monitor knows no screen }
            - { pkg: loomwatch/feed/sim, desc: the monitor knows no simulator }
        ui:
          files: ["**/ui/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/query$, loomwatch/feed/monitor$, loomwatch/ui/text$]
          deny: [{ pkg: loomwatch, desc: ui reaches the feed only through feed/monitor }]
        cli:
          files: ["**/ui/cli/*.go", "!$test"]
          list-mode: lax
          allow: [loomwatch/model$, loomwatch/model/query$, loomwatch/feed/monitor$, loomwatch/feed/sim$, loomwatch/ui$, loomwatch/ui/text$]
          deny: [{ pkg: loomwatch, desc: commands reach the feed only through feed/monitor }]
        main:
          files: ["**/main.go"]
          list-mode: lax
          allow: [loomwatch/ui/cli$]
          deny: [{ pkg: loomwatch, desc: main imports only ui/cli }]
        bubble-tea:
          files: ["!**/ui/*.go"]
          deny:
            - { pkg: github.com/charmbracelet/bubble, desc: only ui knows Bubble Tea }
            - { pkg: github.com/charmbracelet/lipgloss, desc: only ui knows Lip Gloss }
