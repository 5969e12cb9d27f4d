// Package client is the Go client of Tapeweir's HTTP API.
//
// A [Client] takes the addresses of several servers of one site. When a server
// is unreachable, frozen or unavailable, it repeats the call on the next one,
// which every call allows. Errors keep their [api.Kind]:
//
//	if errors.Is(err, api.ErrNotFound) { ... }
package client

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

// The defaults of [Config].
const (
	DefaultTimeout  = 15 * time.Second
	DefaultRetryFor = 15 * time.Second
)

const (
	idleConnections = 256
	// idleTimeout is below the server's, so that the client closes first.
	idleTimeout = time.Minute
)

// Config says where the servers are and how long to try.
type Config struct {
	// Servers are URLs such as "https://tape1.example.org:7420". Plain http is
	// for loopback only.
	Servers []string
	// Token is a Tapeweir token or a WLCG bearer token.
	Token string
	// TLS is nil to trust the system's authorities.
	TLS *tls.Config
	// Timeout is how long a server may stay silent before the next is tried.
	// Calls that are expected to take long add to it.
	Timeout time.Duration
	// RetryFor bounds the time in which a call is repeated. Each server is
	// tried at least once, and only once if RetryFor is negative.
	RetryFor time.Duration
}

// FromEnv reads TAPEWEIR_SERVER (URLs separated by commas), TAPEWEIR_TOKEN and
// TAPEWEIR_CA (a PEM file of authorities to trust). Any may be unset. An empty
// token is an error, lest a caller fall back on one with more rights.
func FromEnv() (Config, error) {
	token, set := os.LookupEnv("TAPEWEIR_TOKEN")
	if token = strings.TrimSpace(token); set && token == "" {
		return Config{}, errors.New("TAPEWEIR_TOKEN is set but empty: give it a token, or unset it")
	}
	cfg := Config{
		Servers: strings.Fields(strings.ReplaceAll(os.Getenv("TAPEWEIR_SERVER"), ",", " ")),
		Token:   token,
	}
	file := os.Getenv("TAPEWEIR_CA")
	if file == "" {
		return cfg, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return Config{}, fmt.Errorf("TAPEWEIR_CA: %w", err)
	}
	cfg.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	if !cfg.TLS.RootCAs.AppendCertsFromPEM(pem) {
		return Config{}, fmt.Errorf("TAPEWEIR_CA: %s holds no PEM certificate", file)
	}
	return cfg, nil
}

// Client calls the servers of one site. It is safe for concurrent use.
type Client struct {
	servers       []string
	authorization []string
	transport     *http.Transport
	timeout       time.Duration
	retryFor      time.Duration

	// current indexes the server to try first.
	current atomic.Int64
	// lease is the length of the latest mount's lease, or 0 before the first.
	lease atomic.Int64
}

// New checks cfg and returns a client. It makes no connection.
func New(cfg Config) (*Client, error) {
	if len(cfg.Servers) == 0 {
		return nil, errors.New("no server address given")
	}
	if strings.ContainsFunc(cfg.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token holds a space or a character that is not ASCII")
	}
	c := &Client{
		authorization: []string{"Bearer " + cfg.Token},
		timeout:       cmp.Or(cfg.Timeout, DefaultTimeout),
		retryFor:      cmp.Or(cfg.RetryFor, DefaultRetryFor),
		transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			TLSClientConfig:     cfg.TLS,
			TLSHandshakeTimeout: DefaultTimeout,
			MaxIdleConnsPerHost: idleConnections,
			IdleConnTimeout:     idleTimeout,
			DisableCompression:  true,
		},
	}
	for _, address := range cfg.Servers {
		if err := checkAddress(address); err != nil {
			return nil, err
		}
		c.servers = append(c.servers, strings.TrimRight(address, "/"))
	}
	return c, nil
}

// Close releases idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

func checkAddress(address string) error {
	u, err := url.Parse(address)
	switch {
	case strings.ContainsAny(address, "@?#"):
		return errors.New("a server address takes no user, password or query")
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return fmt.Errorf("server address %q is not a URL such as https://tape.example.org:7420", address)
	case u.Scheme == "http" && !isLoopback(u.Hostname()):
		return fmt.Errorf("server address %q would send the token in the clear: use https", address)
	}
	return nil
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
