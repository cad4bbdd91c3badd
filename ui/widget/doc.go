// Package widget has the parts that screens are built from: the theme, layout,
// lists, inputs, the pager, charts and the painter. It knows nothing of events.
package widget
