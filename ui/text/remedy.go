package text

import (
	"strings"

	"loomwatch/model"
)

// remedies finish an error's sentence, so each starts with its punctuation.
var remedies = map[model.Remedy]string{}

// Advised is a message with its remedy. It is not yet safe text.
func Advised(message string, remedy model.Remedy) string {
	if remedy == model.NoRemedy {
		return message
	}
	return strings.TrimSuffix(message, ".") + remedies[remedy]
}

// Error is an error's message with its remedy. It is not yet safe text.
func Error(err error) string { return Advised(err.Error(), model.RemedyFor(err)) }
