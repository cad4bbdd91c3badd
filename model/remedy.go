package model

import "errors"

// Remedy is what a user can do about an error or a finding. Where that takes a flag
// or a key, only the interface knows its name, so ui/text has the words.
type Remedy uint8

// The remedies.
const (
	NoRemedy Remedy = iota
	GiveKey
	CheckKeyFile
	MoveKeyOutOfURL
	CheckURL
	CheckURLAndProxy
	WaitOrGoOffline
	SyncOrNameArchive
	ChooseArchive
	NameArchiveDirectory
	FreeSpace
	CheckPermissions
	ForcePrune
	ForceErasure
	NameTarget
	NameOneReceiver
	SpellConsumer
	WatchConsumer
	NameDatabase
	UnpackFile
	TrustEmbedded
	GiveStart
	CorrectStart
	StartInQuery
	PassGap
	RereadOrPassGap
	FixHandler
	GiveFinalURL
	Rebind
	RewriteBinding
	SpellNotifier
	RestartService
	NameIntegration
	CorrectIntegration
	AcceptIntegration
	AcknowledgeReset
	RewindConsumer
	GiveSecret
	CheckSecret
	CheckSecretFile
	SpellHeader
	SendSlower
	WaitLonger
)

type remedied struct {
	error
	remedy Remedy
}

func (e remedied) Unwrap() error { return e.error }

// WithRemedy attaches a remedy to an error, and leaves its message as it is.
func WithRemedy(err error, remedy Remedy) error { return remedied{err, remedy} }

// RemedyFor is the remedy that an error carries, if any.
func RemedyFor(err error) Remedy {
	found, _ := errors.AsType[remedied](err)
	return found.remedy
}
