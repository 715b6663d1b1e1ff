package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/teamboard/teamboard/internal/server"
)

// loadTLS returns nil if neither file is named.
func loadTLS(certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key. " +
			"If one file holds the certificate and the key, give it to both")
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
	cert, err := server.ReadText(p.certFile)
	if err != nil {
		return fmt.Errorf("cannot read --tls-cert, which must be a PEM file: %w", err)
	}
	key, err := server.ReadText(p.keyFile)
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
	p.cert = cert
	p.key = key
	p.current = &pair
	return nil
}
