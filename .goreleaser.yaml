version: 2
project_name: loomwatch

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish; do go run . completion $shell > completions/loomwatch.$shell; done'
    - sh -c 'packaging/notices > NOTICES.txt'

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
    files: [README.md, CHANGELOG.md, NOTICES.txt, docs/*, completions/*, packaging/ttyd-clipboard.html]

nfpms:
  - formats: [deb]
    maintainer: The loomwatch maintainers
    section: utils
    description: Terminal monitor for Doorloom's event replay feed
    dependencies: [ca-certificates, passwd]
    scripts:
      postinstall: packaging/postinst
      preremove: packaging/prerm
    contents:
      - { src: completions/loomwatch.bash, dst: /usr/share/bash-completion/completions/loomwatch }
      - { src: completions/loomwatch.zsh, dst: /usr/share/zsh/vendor-completions/_loomwatch }
      - { src: completions/loomwatch.fish, dst: /usr/share/fish/vendor_completions.d/loomwatch.fish }
      - { src: packaging/loomwatch.service, dst: /usr/lib/systemd/system/loomwatch.service, file_info: { mode: 0644 } }
      - { dst: /etc/loomwatch, type: dir, file_info: { mode: 0750 } }
      - { src: packaging/config.toml, dst: /etc/loomwatch/config.toml, type: config|noreplace, file_info: { mode: 0644 } }
      - { src: packaging/ttyd-clipboard.html, dst: /usr/share/loomwatch/ttyd-clipboard.html }
      - { src: NOTICES.txt, dst: /usr/share/doc/loomwatch/NOTICES.txt }
      - { src: README.md, dst: /usr/share/doc/loomwatch/README.md }
      - { src: docs, dst: /usr/share/doc/loomwatch/docs, type: tree }

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.{{ .ShortCommit }}"

changelog:
  disable: true

release:
  disable: true
