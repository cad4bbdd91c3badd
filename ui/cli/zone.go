package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // small containers have no zone files
)

// zoneWarning reports a TZ that Go could not load. Go then takes UTC and says nothing.
func zoneWarning() string {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if time.Local.String() != "UTC" || slices.Contains([]string{"", "UTC", "UTC0"}, strings.ToUpper(name)) {
		return ""
	}
	return fmt.Sprintf("TZ=%s is not a known time zone, so times are in UTC. Set it to a name such as Asia/Kolkata.", name)
}
