package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The values of MySQL's ssl-mode.
const (
	tlsDisabled       = "DISABLED"
	tlsPreferred      = "PREFERRED"
	tlsRequired       = "REQUIRED"
	tlsVerifyCA       = "VERIFY_CA"
	tlsVerifyIdentity = "VERIFY_IDENTITY"
)

// driverModes translates the values of the driver's own option, tls.
var driverModes = map[string]string{
	"false": tlsDisabled, "0": tlsDisabled, "preferred": tlsPreferred, "skip-verify": tlsRequired,
	"true": tlsVerifyIdentity, "1": tlsVerifyIdentity,
}

// mysqlSecurity is a URL's options for TLS.
type mysqlSecurity struct {
	mode, driverMode            string
	authority, certificate, key string // paths of PEM files
	demandsAuthority            bool   // the option is there, even if a script left it empty
}

func takeSecurity(options url.Values) mysqlSecurity {
	before := len(options)
	s := mysqlSecurity{authority: takeOption(options, "sslca")}
	s.demandsAuthority = len(options) < before
	s.mode = strings.ToUpper(strings.ReplaceAll(takeOption(options, "sslmode"), "-", "_"))
	s.driverMode = strings.ToLower(takeOption(options, "tls"))
	s.certificate, s.key = takeOption(options, "sslcert"), takeOption(options, "sslkey")
	return s
}

// chooseMode settles on one ssl-mode. Whoever names an authority gets it checked.
func (s mysqlSecurity) chooseMode() (string, error) {
	translated := driverModes[s.driverMode]
	switch {
	case s.driverMode != "" && translated == "":
		return "", badOptions(`the option "tls" takes true, false, skip-verify or preferred`)
	case translated != "" && s.mode != "" && translated != s.mode:
		return "", badOptions(`the options "tls" and "ssl-mode" disagree`)
	}
	switch mode := cmp.Or(s.mode, translated, tlsPreferred); mode {
	case tlsDisabled, tlsVerifyIdentity:
		return mode, nil
	case tlsPreferred, tlsRequired, tlsVerifyCA:
		if s.demandsAuthority {
			return tlsVerifyCA, nil
		}
		if mode == tlsVerifyCA {
			// Anyone can get a certificate for some name from a public authority.
			return "", badOptions(`ssl-mode=VERIFY_CA needs the option "ssl-ca"`)
		}
		return mode, nil
	}
	return "", badOptions(`the option "ssl-mode" takes DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY`)
}

func (s mysqlSecurity) configure(config *mysql.Config, host string) error {
	mode, err := s.chooseMode()
	if err != nil || mode == tlsDisabled {
		return err
	}
	settings := &tls.Config{ServerName: host, InsecureSkipVerify: mode != tlsVerifyIdentity}
	if s.demandsAuthority {
		settings.RootCAs, err = readAuthority(s.authority)
		if err != nil {
			return err
		}
	}
	if mode == tlsVerifyCA {
		settings.VerifyConnection = func(c tls.ConnectionState) error { return verifyChain(c.PeerCertificates, settings.RootCAs) }
	}
	if s.certificate != "" || s.key != "" {
		pair, err := tls.LoadX509KeyPair(s.certificate, cmp.Or(s.key, s.certificate))
		if err != nil {
			return badOptions(`can't read the files of "ssl-cert" and "ssl-key": %v`, err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	config.TLS = settings
	config.AllowFallbackToPlaintext = config.AllowFallbackToPlaintext || mode == tlsPreferred
	return nil
}

func readAuthority(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, badOptions(`can't read the file of "ssl-ca": %v`, err)
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(pem) {
		return nil, badOptions(`the file of "ssl-ca" holds no certificate in PEM`)
	}
	return authorities, nil
}

// verifyChain checks who signed the server's certificate, and not whose it is.
func verifyChain(chain []*x509.Certificate, authorities *x509.CertPool) error {
	options := x509.VerifyOptions{Roots: authorities, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
