# Records docs/demo.gif from the real program, and keeps it under 3 MB:
#   vhs demo.tape && gifsicle -b -O3 --colors 128 --lossy=30 docs/demo.gif
# The demo's outage runs from second 10 to second 38, and its silent loss follows at second 56.
Output docs/demo.gif
Require go

Set Shell bash
Set FontFamily "DejaVu Sans Mono"
Set FontSize 14
Set LetterSpacing 0
Set Width 1080
Set Height 600
Set Padding 14
Set Framerate 4
Set PlaybackSpeed 1.25
Set TypingSpeed 90ms
Set Theme { "background": "#14161c", "foreground": "#d8dee9" }
Env COLORTERM "truecolor"

Hide
Type@1ms `bin=$(mktemp -d) && go build -o "$bin" . && PATH="$bin:$PATH" && clear && echo built-$?`
Enter
Wait+Screen@300s /built-0/
Type@1ms "clear"
Enter
Show

Type "loomwatch demo"
Enter

# A healthy feed, then the outage and its verdict.
Wait+Screen@40s /✓ OK/
Sleep 3s
Hide
Wait+Screen@40s /WARNING/
Sleep 7s
Show
Wait+Screen@40s /CRITICAL/
Sleep 3s

# What is at risk, with a preview.
Type "4"
Sleep 2s
Down@700ms 2
Sleep 1s

# A property's calendar, a night's history, what changed and the exact bytes.
Type "3/v9"
Sleep 800ms
Enter
Sleep 1s
Right@200ms 4
Sleep 2500ms
Enter
Sleep 2500ms
Enter
Sleep 2500ms
Type "v"
Sleep 1500ms

# Every property's prices.
Type "3v"
Sleep 2500ms

# Recovery, and the outage on the Timeline.
Type "5"
Wait+Screen@60s /✓ OK/
Sleep 3s

# The application answers 200 and loses some prices. Verify finds them.
Hide
Type "1"
Wait+Screen@60s /have drifted|has drifted/
Sleep 500ms
Show
Sleep 4s
Type "4g"
Sleep 3500ms
Type "C"
Sleep 3500ms
Escape
Sleep 500ms

# A re-send mends them, and verifying again proves it.
Type "a"
Wait+Screen@20s /press y/
Sleep 2500ms
Type "y"
Wait+Screen@30s /0 still wrong/
Sleep 3500ms
Enter
Type "1"
Sleep 3s

Hide
Type "q"
Sleep 500ms
Type@1ms `rm -r "$bin"`
Enter
