version: 2
project_name: loomwatch

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish; do go run . completion $shell > completions/loomwatch.$shell; done'

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X loomwatch/ui/cli.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, docs/*, completions/*]

nfpms:
  - formats: [deb]
    maintainer: The loomwatch maintainers
    section: utils
    description: Terminal monitor for Doorloom's event replay feed
    dependencies: [ca-certificates]
    contents:
      - { src: completions/loomwatch.bash, dst: /usr/share/bash-completion/completions/loomwatch }
      - { src: completions/loomwatch.zsh, dst: /usr/share/zsh/vendor-completions/_loomwatch }
      - { src: completions/loomwatch.fish, dst: /usr/share/fish/vendor_completions.d/loomwatch.fish }
      - { src: README.md, dst: /usr/share/doc/loomwatch/README.md }
      - { src: docs, dst: /usr/share/doc/loomwatch/docs, type: tree }

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.{{ .ShortCommit }}"

changelog:
  disable: true

release:
  disable: true
