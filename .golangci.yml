version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
  settings:
    errcheck:
      check-type-assertions: true
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: a decision takes the time as an argument
        - pattern: ^fmt\.(Print|Scan)
          msg: a decision does no I/O
        - pattern: ^(body\.(New)?Store|probe\.(Prober|FileSystem)|route\.(New)?LinkCheck|manifest\.Read)
          msg: a decision does no I/O

    # The layers. Imports point down only. Tests may import upwards to get a
    # real store or server. A trailing $ matches one package, not those below it.
    depguard:
      rules:
        kv:
          files: ["${base-path}/kv/**", "!${base-path}/kv/internal/remotetest/**", "!$test"]
          list-mode: lax
          allow: [github.com/tapeweir/tapeweir/kv]
          deny: &ours
            - pkg: github.com/tapeweir/tapeweir
              desc: this layer may not import that one; see the rules in .golangci.yml
        bucket:
          files: ["${base-path}/bucket/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tapeweir/tapeweir/kv$
            - github.com/tapeweir/tapeweir/bucket
          deny: *ours
        helix:
          files: ["${base-path}/helix/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tapeweir/tapeweir/kv$
            - github.com/tapeweir/tapeweir/bucket
            - github.com/tapeweir/tapeweir/helix
          deny: *ours
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny: *ours
        client:
          files: ["${base-path}/client/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tapeweir/tapeweir/api
            - github.com/tapeweir/tapeweir/client
            - github.com/tapeweir/tapeweir/internal/base/jobpack
          deny: *ours
        core:
          files: ["${base-path}/internal/core/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/tapeweir/tapeweir/api
            - github.com/tapeweir/tapeweir/internal/core
            - github.com/tapeweir/tapeweir/internal/input
            - github.com/tapeweir/tapeweir/internal/store/schema
            - github.com/tapeweir/tapeweir/internal/store/body # its records; see forbidigo
            - github.com/tapeweir/tapeweir/internal/disk/probe # its sources; see forbidigo
            - net/url
          deny:
            - {pkg: github.com/tapeweir/tapeweir, desc: the core depends on no layer that does I/O}
            - {pkg: os, desc: a decision does no I/O}
            - {pkg: net, desc: a decision does no I/O}
            - {pkg: log, desc: a decision does no I/O}
            - {pkg: syscall, desc: a decision does no I/O}
            - {pkg: database, desc: a decision does no I/O}
            - {pkg: golang.org/x/sys, desc: a decision does no I/O}
            - {pkg: math/rand, desc: a decision is repeatable}
            - {pkg: crypto/rand, desc: a decision is repeatable}
        schema:
          files: ["${base-path}/internal/store/schema/**", "!$test"]
          deny: *ours
        # Each of these six rules lists who under internal/ may import its package.
        state:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{core,store,scheduler,sim}/**", "!$test"]
          deny:
            - {pkg: github.com/tapeweir/tapeweir/internal/core/state, desc: "only the core, the store and what runs them see the state"}
        journal:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{store,scheduler}/**", "!$test"]
          deny:
            - {pkg: github.com/tapeweir/tapeweir/internal/store/journal, desc: "only the scheduler and backups use the journal"}
        scheduler:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{scheduler,server,daemon,cli,sim}/**", "!$test"]
          deny:
            - {pkg: github.com/tapeweir/tapeweir/internal/scheduler, desc: "the scheduler is above this package"}
        server:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{server,daemon}/**", "!$test"]
          deny:
            - {pkg: github.com/tapeweir/tapeweir/internal/server$, desc: "only the daemon puts a server together"}
        daemon:
          files: ["${base-path}/internal/**", "!${base-path}/internal/{daemon,cli}/**", "!$test"]
          deny:
            - {pkg: github.com/tapeweir/tapeweir/internal/daemon$, desc: "only the command line and the demo start a daemon"}
        cli:
          files: ["${base-path}/internal/**", "!${base-path}/internal/cli/**", "!$test"]
          deny:
            - {pkg: github.com/tapeweir/tapeweir/internal/cli, desc: "only a main package imports the command line"}
        bbolt:
          files: [$all, "!${base-path}/kv/boltkv/**"]
          deny:
            - {pkg: go.etcd.io/bbolt, desc: use the kv contract}
        etcd:
          files: [$all, "!${base-path}/kv/etcdkv/**"]
          deny:
            - {pkg: go.etcd.io/etcd, desc: use the kv contract}
        zookeeper:
          files: [$all, "!${base-path}/kv/zkkv/**", "!$test"]
          deny:
            - {pkg: github.com/go-zookeeper/zk, desc: use the kv contract}

  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^internal/core/
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
