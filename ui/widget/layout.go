package widget

import (
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"loomwatch/ui/text"
)

type Size struct{ Width, Height int }

func (s Size) TooSmall() bool { return s.Width < 40 || s.Height < 12 }

// Narrow reports whether columns must be abbreviated and panels stacked.
func (s Size) Narrow() bool { return s.Width < 110 }

// Inner is the room inside a box of this size.
func (s Size) Inner() Size { return Size{max(s.Width-4, 0), max(s.Height-2, 0)} }

// Fill cuts and pads lines to exactly the size.
func Fill(lines []string, s Size) []string {
	filled := make([]string, max(s.Height, 0))
	for i := range filled {
		if i < len(lines) {
			filled[i] = lines[i]
		}
		filled[i] = text.Fit(filled[i], s.Width)
	}
	return filled
}

// Spread puts left and right at the two ends of a line; left gives way.
func Spread(left, right string, width int) string {
	return text.Fit(left, width-text.Width(right)) + right
}

// Fitting is the first candidate that fits, or else the last.
func Fitting(width int, candidates ...string) string {
	for _, c := range candidates {
		if text.Width(c) <= width {
			return c
		}
	}
	return candidates[len(candidates)-1]
}

// Rule is a horizontal line with a label at each end.
func (t *Theme) Rule(left, right string, width int) string {
	if left != "" {
		left = " " + text.Cut(left, width-2) + " "
	}
	if right != "" {
		right = " " + right + " "
	}
	if text.Width(left)+text.Width(right) > width {
		right = ""
	}
	return left + t.Border.Of(strings.Repeat("─", max(width-text.Width(left)-text.Width(right), 0))) + right
}

// Box frames lines, with a title and a note in its top edge and a note in its bottom one.
func (t *Theme) Box(title, note, footnote string, lines []string, s Size) []string {
	side := t.Border.Of("│")
	framed := []string{t.Border.Of("╭─") + t.Rule(t.Heading.Of(title), note, s.Width-4) + t.Border.Of("─╮")}
	for _, line := range Fill(lines, s.Inner()) {
		framed = append(framed, side+" "+line+" "+side)
	}
	return append(framed, t.Border.Of("╰─")+t.Rule("", footnote, s.Width-4)+t.Border.Of("─╯"))
}

func Beside(left, right []string) []string {
	joined := make([]string, len(left))
	for i := range joined {
		joined[i] = left[i] + right[i]
	}
	return joined
}

// Overlay draws a block over the body with its corner at a column and a row.
func Overlay(body, block []string, column, row int) []string {
	body = slices.Clone(body)
	for i, line := range block {
		if at := row + i; at >= 0 && at < len(body) {
			left := text.Pad(body[at][:text.Break(body[at], column)], column)
			body[at] = left + ansi.ResetStyle + line + text.SkipWhole(body[at], column+text.Width(line))
		}
	}
	return body
}

// DialogWidth is the room for text in a dialog.
func DialogWidth(room Size) int { return min(room.Width-6, 76) }

// Dialog draws a titled box in the middle of the body, which fades behind it.
func (t *Theme) Dialog(body []string, room Size, title string, lines []string) []string {
	const leastMargin = 6 // in less, or with no colour to fade it, scraps of the body would look like part of the dialog
	s := Size{DialogWidth(room) + 4, min(len(lines)+2, room.Height)}
	column, row := DialogCorner(room, len(lines))
	faded := make([]string, len(body))
	for i, line := range body {
		if column >= leastMargin && t.Border != "" || i < row || i >= row+s.Height {
			faded[i] = t.Border.Of(ansi.Strip(line))
		}
	}
	lit := *t
	lit.Border = t.Accent
	var footnote string
	if hidden := len(lines) - s.Inner().Height; hidden > 0 {
		footnote = t.Accent.Of("↓ " + strconv.Itoa(hidden) + " more")
	}
	box := lit.Box(title, "", footnote, lines, s)
	for i := range box {
		box[i] = " " + box[i] + " "
	}
	return Overlay(faded, box, column-1, row)
}

// DialogCorner is where a dialog with so many lines starts.
func DialogCorner(room Size, lines int) (column, row int) {
	return (room.Width - DialogWidth(room) - 4) / 2, max(room.Height-lines-2, 0) / 3
}

// Paragraphs wraps plain text in a style.
func Paragraphs(s Style, width int, texts ...string) []string {
	var lines []string
	for _, t := range texts {
		for _, line := range text.Wrap(t, width) {
			lines = append(lines, s.Of(line))
		}
	}
	return lines
}

// Notice is a message in place of a list: what is the case, then what to do.
func (t *Theme) Notice(room Size, headline string, details ...string) []string {
	width := min(room.Width-6, 100)
	lines := slices.Concat([]string{""}, Paragraphs(t.Strong, width, headline), Paragraphs(t.Faint, width, details...))
	for i := range lines {
		lines[i] = "   " + lines[i]
	}
	return lines
}

// Tabs draws choices side by side, with one of them active.
func (t *Theme) Tabs(active int, labels ...string) (line string) {
	for i, label := range labels {
		look := t.Faint
		if i == active {
			look = t.ActiveTab
		}
		line += look.Of(" " + label + " ")
	}
	return line
}

// TabAt is the choice that Tabs draws at a column, or -1.
func TabAt(column int, labels ...string) int {
	padded := make([]string, len(labels))
	for i, label := range labels {
		padded[i] = " " + label + " "
	}
	return PartAt(column, padded...)
}

// PartAt is which of a line's parts has a column, or -1.
func PartAt(column int, parts ...string) int {
	for i, part := range parts {
		if column >= 0 && column < text.Width(part) {
			return i
		}
		column -= text.Width(part)
	}
	return -1
}
