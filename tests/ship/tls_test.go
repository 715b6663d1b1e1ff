//go:build linux

package ship

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/teamboard/teamboard/internal/testbed"
)

// authority is a private CA, and the files of the certificate that it last issued.
type authority struct {
	caFile, certFile, keyFile string

	own *x509.Certificate
	key *ecdsa.PrivateKey
}

func newAuthority(t *testing.T) *authority {
	dir := t.TempDir()
	a := &authority{caFile: filepath.Join(dir, "ca.pem"), certFile: filepath.Join(dir, "my cert.pem"), keyFile: filepath.Join(dir, "key.pem"), key: newKey(t)}
	a.own = &x509.Certificate{Subject: pkix.Name{CommonName: "private CA"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	a.sign(t, a.caFile, a.own, a.key)
	a.issue(t, "first")
	return a
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func (a *authority) sign(t *testing.T, file string, certificate *x509.Certificate, key *ecdsa.PrivateKey) {
	certificate.NotBefore, certificate.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, certificate, a.own, &key.PublicKey, a.key)
	require.NoError(t, err)
	save(t, file, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
}

func (a *authority) issue(t *testing.T, name string) {
	key := newKey(t)
	a.sign(t, a.certFile, &x509.Certificate{Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}, key)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	save(t, a.keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
}

func save(t *testing.T, path, text string) {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func (a *authority) flags() []string {
	return []string{"--tls-cert", a.certFile, "--tls-key", a.keyFile}
}

func (a *authority) trust(t *testing.T) *tls.Config {
	pool := x509.NewCertPool()
	require.True(t, pool.AppendCertsFromPEM([]byte(read(t, a.caFile))))
	return &tls.Config{RootCAs: pool}
}

func (a *authority) start(t *testing.T) *testbed.Server {
	s := testbed.StartWith(t, testbed.Config{Args: a.flags()})
	s.HTTP.Transport.(*http.Transport).TLSClientConfig = a.trust(t)
	return s
}

func TestTLSWithAPrivateAuthority(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	s := a.start(t)
	require.Equal(t, "https://"+s.Address(), s.URL)
	team := doMainJob(t, s)
	large := strings.Repeat("x", 1<<20)
	team.Lead.Call("write_blackboard", args{"key": "large", "value": large})

	run := func(check func(*testing.T, *exec.Cmd) string, env ...string) string {
		cmd := testbed.Command(t, "get", "large")
		cmd.Env = append(team.Lead.Env(), env...)
		return check(t, cmd)
	}
	require.True(t, strings.Contains(run(succeeds, "SSL_CERT_FILE="+a.caFile), large))
	require.Contains(t, run(fails), "set SSL_CERT_FILE")
	require.Contains(t, run(fails, "TEAMBOARD_URL=http://"+s.Address()), "Begin its URL with https://")

	s.HTTP.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	signedOut := team.User.Request("POST", "/signout", "")
	require.Contains(t, signedOut.Header.Get("Set-Cookie"), "; Secure")
	wait := team.Member("ada").Park("safe_wait", nil)
	require.Zero(t, s.Stop(t))
	require.Equal(t, "shutdown", wait.Result().Str("reason"))
}

// In a crowd the server takes a parked wait's connection away from net/http, and later hands it back.
func TestACrowdOfWaitsOverTLS(t *testing.T) {
	t.Parallel()
	s := newAuthority(t).start(t)
	s.HTTP.Transport.(*http.Transport).MaxIdleConnsPerHost = 2000
	user := s.NewTeam(t).User
	for _, key := range []string{"on new connections", "on the same ones"} {
		var waits []*testbed.Pending
		for range 13 {
			for range 100 {
				waits = append(waits, user.Go("safe_wait", args{"keys": key, "timeout": 280}))
			}
			testbed.Until(t, "they are parked", func() bool { return s.Metrics(t)["teamboard_waits_parked"] == float64(len(waits)) })
		}
		user.Call("write_blackboard", args{"key": key, "value": "v"})
		for _, wait := range waits {
			require.Equal(t, "condition", wait.Result().Str("reason"))
		}
	}
}

func TestCertificateIsRenewedWithoutARestart(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	s := a.start(t)
	served := func() string {
		conn, err := tls.Dial("tcp", s.Address(), a.trust(t))
		require.NoError(t, err)
		defer conn.Close()
		return conn.ConnectionState().PeerCertificates[0].Subject.CommonName
	}
	save(t, a.keyFile, "half of a renewal")
	require.Equal(t, "first", served())
	require.Contains(t, fails(t, testbed.Command(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--data", t.TempDir()}, a.flags()...)...)),
		"a PEM certificate and its own key")

	a.issue(t, "second")
	fromWindows, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(read(t, a.certFile), "\n", "\r\n"))
	require.NoError(t, err)
	save(t, a.certFile, fromWindows)
	save(t, a.keyFile, "\ufeff"+read(t, a.keyFile))
	require.Equal(t, "second", served())
}

// Each server has a network of its own, in which nothing can reach it.
func TestListeningBeyondLoopbackWithoutTLSWarns(t *testing.T) {
	t.Parallel()
	logOf := func(more ...string) string {
		var out testbed.Output
		cmd := testbed.Command(t, append([]string{"serve", "--data", t.TempDir(), "--listen", "0.0.0.0:0"}, more...)...)
		cmd.Stdout, cmd.Stderr = &out, &out
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
		if err := cmd.Start(); err != nil {
			testbed.Missing(t, "the right to make a network namespace")
		}
		testbed.Until(t, "it listens", func() bool { return strings.Contains(out.String(), "listening on") })
		require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
		require.NoError(t, cmd.Wait())
		return out.String()
	}
	require.Regexp(t, `level=WARN .*beyond loopback without TLS.*--tls-cert`, logOf())
	require.NotContains(t, logOf(newAuthority(t).flags()...), "WARN")
	onLoopback := testbed.Start(t, testbed.SQLite)
	onLoopback.Stop(t)
	require.NotContains(t, onLoopback.Log(), "WARN")
}
