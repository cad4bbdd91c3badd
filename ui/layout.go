package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"loomwatch/ui/text"
)

type size struct{ width, height int }

func (s size) tooSmall() bool { return s.width < 40 || s.height < 12 }

// narrow reports whether columns must be abbreviated and panels stacked.
func (s size) narrow() bool { return s.width < 110 }

// inner is the room inside a box of this size.
func (s size) inner() size { return size{max(s.width-4, 0), max(s.height-2, 0)} }

// fill cuts and pads lines to exactly the size.
func fill(lines []string, s size) []string {
	filled := make([]string, max(s.height, 0))
	for i := range filled {
		if i < len(lines) {
			filled[i] = lines[i]
		}
		filled[i] = text.Fit(filled[i], s.width)
	}
	return filled
}

// spread puts left and right at the two ends of a line; left gives way.
func spread(left, right string, width int) string {
	return text.Fit(left, width-text.Width(right)) + right
}

// fitting is the first candidate that fits, or else the last.
func fitting(width int, candidates ...string) string {
	for _, c := range candidates {
		if text.Width(c) <= width {
			return c
		}
	}
	return candidates[len(candidates)-1]
}

// rule is a horizontal line with a label at each end.
func (t *theme) rule(left, right string, width int) string {
	if left != "" {
		left = " " + text.Cut(left, width-2) + " "
	}
	if right != "" {
		right = " " + right + " "
	}
	if text.Width(left)+text.Width(right) > width {
		right = ""
	}
	return left + t.border.of(strings.Repeat("─", max(width-text.Width(left)-text.Width(right), 0))) + right
}

// box frames lines, with a title and a note in its top edge and a note in its bottom one.
func (t *theme) box(title, note, footnote string, lines []string, s size) []string {
	side := t.border.of("│")
	framed := []string{t.border.of("╭─") + t.rule(t.heading.of(title), note, s.width-4) + t.border.of("─╮")}
	for _, line := range fill(lines, s.inner()) {
		framed = append(framed, side+" "+line+" "+side)
	}
	return append(framed, t.border.of("╰─")+t.rule("", footnote, s.width-4)+t.border.of("─╯"))
}

func beside(left, right []string) []string {
	joined := make([]string, len(left))
	for i := range joined {
		joined[i] = left[i] + right[i]
	}
	return joined
}

// overlay draws a block over the body with its corner at a column and a row.
func overlay(body, block []string, column, row int) []string {
	body = slices.Clone(body)
	for i, line := range block {
		if at := row + i; at >= 0 && at < len(body) {
			left := text.Pad(body[at][:text.Prefix(body[at], column)], column)
			body[at] = left + ansi.ResetStyle + line + text.Skip(body[at], column+text.Width(line))
		}
	}
	return body
}

// dialogWidth is the room for text in a dialog.
func dialogWidth(room size) int { return min(room.width-6, 76) }

// dialog draws a titled box in the middle of the body, which fades behind it.
func (t *theme) dialog(body []string, room size, title string, lines []string) []string {
	s := size{dialogWidth(room) + 4, min(len(lines)+2, room.height)}
	faded := make([]string, len(body))
	for i, line := range body {
		faded[i] = t.border.of(ansi.Strip(line))
	}
	lit := *t
	lit.border = t.accent
	return overlay(faded, lit.box(title, "", "", lines, s), (room.width-s.width)/2, (room.height-s.height)/3)
}

// paragraphs wraps plain text in a style.
func paragraphs(s style, width int, texts ...string) []string {
	var lines []string
	for _, t := range texts {
		for _, line := range text.Wrap(t, width) {
			lines = append(lines, s.of(line))
		}
	}
	return lines
}

// notice is a message in place of a list: what is the case, then what to do.
func (t *theme) notice(room size, headline string, details ...string) []string {
	width := min(room.width-6, 100)
	lines := slices.Concat([]string{""}, paragraphs(t.strong, width, headline), paragraphs(t.faint, width, details...))
	for i := range lines {
		lines[i] = "   " + lines[i]
	}
	return lines
}

// pending is what to show while a loader has nothing, or has failed.
func (t *theme) pending(room size, err error) []string {
	if err != nil {
		return t.notice(room, "This could not be read.", text.Safe(err.Error()))
	}
	return t.notice(room, "", "Reading the archive…")
}

// row gives a list's row its gutter, which marks the selection without colour.
func (t *theme) row(line string, selected bool, width int) string {
	if !selected {
		return " " + line
	}
	return t.selected.under(t.accent.of("▌") + text.Fit(line, width-1))
}

// cursor is a position in a list, and the first row in view.
type cursor struct{ at, top int }

// settle keeps the position inside a list of n rows and in a view of height rows.
func (c *cursor) settle(n, height int) {
	c.at = max(min(c.at, n-1), 0)
	c.top = max(min(c.top, c.at, n-height), c.at-max(height, 1)+1, 0)
}

// end is the row after the last one in view.
func (c *cursor) end(n, height int) int { return min(c.top+max(height, 0), n) }

// sparkline draws the last width values, scaled to the largest of them.
func (t *theme) sparkline(values []int64, width int, s style) string {
	if width <= 0 {
		return ""
	}
	values = values[max(len(values)-width, 0):]
	peak := int64(8) // so that one or two events are not drawn as a mountain
	for _, v := range values {
		peak = max(peak, v)
	}
	var b strings.Builder
	for _, v := range values {
		b.WriteString(eighths[1+int(float64(max(v, 0))/float64(peak)*7+0.5)])
	}
	return t.border.of(strings.Repeat("·", width-len(values))) + s.of(b.String())
}

var eighths = [...]string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// cells builds a line a column at a time, with one colour sequence for each run.
type cells struct {
	line, run strings.Builder
	style     style
}

func (c *cells) add(s style, glyph string) {
	if s != c.style {
		c.flush()
		c.style = s
	}
	c.run.WriteString(glyph)
}

func (c *cells) flush() {
	c.line.WriteString(c.style.of(c.run.String()))
	c.run.Reset()
}

func (c *cells) String() string {
	c.flush()
	return c.line.String()
}

// axis places labels along a line, leaving out those that would collide.
func axis(width int, label func(column int) string) string {
	var line string
	for column := range width {
		if l := label(column); l != "" && (line == "" || text.Width(line) < column) && column+text.Width(l) <= width {
			line = text.Pad(line, column) + l
		}
	}
	return line
}
