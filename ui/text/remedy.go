package text

import (
	"strings"

	"loomwatch/model"
)

// remedies finish an error's sentence, so each starts with its punctuation.
var remedies = map[model.Remedy]string{
	model.GiveKey: ". Set DOORLOOM_API_KEY, or put the key in a file and pass --key-file PATH.\n" +
		"Use the key that production already has: rotating it cuts production off.\n" +
		"To look around without one, run: loomwatch demo",
	model.CheckKeyFile:         ". --key-file takes a path, not the key itself",
	model.MoveKeyOutOfURL:      "; the key goes in DOORLOOM_API_KEY or --key-file",
	model.CheckURL:             ": check that --url ends at /v1",
	model.CheckURLAndProxy:     ": check --url and any proxy",
	model.WaitOrGoOffline:      ": try later, or use --offline",
	model.SyncOrNameArchive:    ": run `loomwatch sync` first, or name another directory with --archive",
	model.ChooseArchive:        "; choose an archive with --integration SLUG, ID or FILE",
	model.NameArchiveDirectory: ". --archive names a directory that you can use; --integration chooses a file in it",
	model.FreeSpace:            ". Nothing stored is lost; free some disk space or choose another --archive",
	model.CheckPermissions:     ". Check its permissions, or browse it with --offline",
	model.ForcePrune:           ". Run `loomwatch sync` first; --force drops them unseen, with all that is at risk",
	model.ForceErasure:         ". Run `loomwatch sync` and try again later; --force erases what is held of it anyway",
	model.NameTarget:           ": wait for one, or name a --target",
	model.NameOneReceiver:      ": with --receiver, give one --target, or several of which exactly one is a store",
	model.SpellConsumer:        ": --consumer takes NAME=SOURCE, where NAME is one word and SOURCE is a number, sql:…, file:… or cmd:…",
	model.UnpackFile:           ". If it is compressed, unpack it into --file -, as in: zstd -dc FILE | loomwatch events --file -",
	model.TrustEmbedded:        ". If every request in there was genuine, run `loomwatch apply` with --embedded",
	model.NameDatabase:         ": pass --db URL, or set LOOMWATCH_DB",
	model.WatchConsumer:        ": see --consumer",
	model.GiveStart:            "; give a query such as is:at-risk, or --after N to send everything after N",
	model.CorrectStart:         "; give --after a sequence from 0 to the head",
	model.StartInQuery:         "; use seq:N.. in the query instead of --after",
	model.PassGap:              passGap,
	model.RereadOrPassGap:      ". --archive with an empty directory starts one" + passGap,
	model.FixHandler:           "; fix the handler and apply again, or pass --keep-going",
	model.GiveFinalURL:         "; give the handler's final URL",
	model.SpellNotifier:        ": --notify takes slack:URL, pagerduty:KEYFILE, webhook:URL or cmd:COMMAND",
	model.RestartService:       ". Start it again or, if it is gone for good, run `loomwatch sync --forget-service`",
	model.NameIntegration:      ": run `loomwatch sync` with the profile first, or set integration in it",
	model.CorrectIntegration:   ". Check the key, and --integration or the profile's integration",
	model.AcceptIntegration: ". Put the right key back or, if the change is meant, " +
		"name the new integration with --integration or in the profile",
	model.AcknowledgeReset: ". --offline --integration FILE opens that archive. " +
		"Take a snapshot or ask for a full sync, then run `loomwatch ack --gaps`",
	model.RewindConsumer: ". Set its cursor back or, once it has them some other way, run `loomwatch ack --gaps`",
	model.Rebind: ". Check the key and the API's URL; " +
		"if the handler is meant to take these from now on, apply once with --rebind",
	model.RewriteBinding:  ". Apply once with --rebind to write that file again",
	model.GiveSecret:      ". Put the handler's secret in DOORLOOM_WEBHOOK_SECRET, or in a file for --webhook-secret-file" + checkClock,
	model.CheckSecret:     ". Check that DOORLOOM_WEBHOOK_SECRET or --webhook-secret-file holds the handler's own secret" + checkClock,
	model.CheckSecretFile: ". --webhook-secret-file takes a path, not the secret itself",
	model.SpellHeader:     ": --header takes 'Name: value', or @FILE with one on each line",
	model.SendSlower:      "; apply again later, with a lower --rate",
	model.WaitLonger:      "; fix the handler and apply again, or pass a longer --timeout",
}

const checkClock = ". A signature also fails where the handler's clock is minutes off, and a gateway may need a --header"

const passGap = ". After a snapshot or full sync, pass --after with the sequence it was taken at, " +
	"or pass --accept-gap to go on without one"

// Advised is a message with its remedy. It is not yet safe text.
func Advised(message string, remedy model.Remedy) string {
	if remedy == model.NoRemedy {
		return message
	}
	return strings.TrimSuffix(message, ".") + remedies[remedy]
}

// Error is an error's message with its remedy. It is not yet safe text.
func Error(err error) string { return Advised(err.Error(), model.RemedyFor(err)) }

// ConnectionError is the connection's latest error with its remedy. It is not yet safe text.
func ConnectionError(c model.Connection) string { return Advised(c.Detail, c.Remedy) }

// Notice is what the connection has to tell, or "". It is not yet safe text.
func Notice(n model.Notice) string {
	return n.Text + around(" The old events are kept: open them with --offline --integration ", n.KeptArchive, "")
}
