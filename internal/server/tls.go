package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const handshakePatience = 10 * time.Second

// loadTLS returns nil if neither file is named.
func loadTLS(certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key. If one file holds the certificate and the key, give it to both")
	}
	pair := &keyPair{certFile: certFile, keyFile: keyFile}
	if err := pair.refresh(); err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: pair.get, NextProtos: []string{"http/1.1"}}, nil
}

// keyPair is a certificate that follows its files, so that a renewal needs no restart.
type keyPair struct {
	certFile, keyFile string

	mu        sync.Mutex
	cert, key string // as last read
	current   *tls.Certificate
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.refresh(); err != nil {
		slog.Warn("keeping the earlier TLS certificate", "error", err)
	}
	return p.current, nil
}

func (p *keyPair) refresh() error {
	cert, err := readText(p.certFile)
	if err != nil {
		return fmt.Errorf("cannot read --tls-cert, which must be a PEM file: %w", err)
	}
	key, err := readText(p.keyFile)
	if err != nil {
		return fmt.Errorf("cannot read --tls-key, which must be a PEM file: %w", err)
	}
	if p.current != nil && cert == p.cert && key == p.key {
		return nil
	}
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key must be a PEM certificate and its own key, with no passphrase: %w", err)
	}
	p.cert, p.key, p.current = cert, key, &pair
	return nil
}

// readText reads a file as editors save it, with a byte order mark too.
func readText(path string) (string, error) {
	saved, err := os.ReadFile(path)
	if err == nil {
		saved, _, err = transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), saved)
	}
	return string(saved), err
}

// secureConn is a wrapped TLS connection.
type secureConn struct {
	net.Conn
	inner *tls.Conn
}

// CloseWrite is for net/http, which would not find it in the embedded interface.
func (c secureConn) CloseWrite() error { return c.inner.CloseWrite() }

// ConnectionState shakes hands. net/http does that only for a bare *tls.Conn, and calls this before it reads from any other.
func (c secureConn) ConnectionState() tls.ConnectionState {
	_ = c.SetDeadline(time.Now().Add(handshakePatience))
	err := c.inner.Handshake()
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		_, _ = io.WriteString(plain.Conn, "HTTP/1.0 400 Bad Request\r\nContent-Type: application/json\r\n\r\n"+
			`{"error":{"code":"invalid_argument","message":"This server speaks TLS. Begin its URL with https://."}}`+"\n")
	} else if err != nil && !errors.Is(err, io.EOF) {
		slog.Info("a TLS handshake failed", "client", c.RemoteAddr().String(), "error", err)
	}
	_ = c.SetDeadline(time.Time{})
	return c.inner.ConnectionState()
}
