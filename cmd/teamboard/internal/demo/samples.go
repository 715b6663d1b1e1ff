package demo

// What the scripted runner finds when it checks the endpoints.

const failedCheck = `--- FAIL: TestAReplayedSignInIsRefused (0.01s)
    passkey_test.go:58: the counter stayed at 7, and the sign-in was accepted
FAIL	storefront/auth	0.412s
`

const passedCheck = `ok  	storefront/auth	0.398s
ok  	storefront/web	1.204s
`

const endpointsDiff = `diff --git a/auth/passkey.go b/auth/passkey.go
new file mode 100644
--- /dev/null
+++ b/auth/passkey.go
@@ -0,0 +1,17 @@
+package auth
+
+import "errors"
+
+var ErrReplay = errors.New("this passkey may have been copied")
+
+// SignIn checks an assertion, and moves the passkey's counter on.
+func (s *Store) SignIn(key *Passkey, proof Assertion) error {
+	if err := proof.Verify(key.PublicKey); err != nil {
+		return err
+	}
+	// Some authenticators keep no counter, and always send 0.
+	if proof.Counter != 0 && proof.Counter <= key.Counter {
+		return ErrReplay
+	}
+	return s.saveCounter(key.ID, proof.Counter)
+}
diff --git a/web/routes.go b/web/routes.go
--- a/web/routes.go
+++ b/web/routes.go
@@ -21,4 +21,7 @@ func Routes(mux *http.ServeMux, h *Handlers) {
 	mux.HandleFunc("GET /account", h.Account)
-	mux.HandleFunc("POST /sessions", h.SignInWithPassword)
+	mux.HandleFunc("POST /sessions", h.SignIn)
+	mux.HandleFunc("POST /passkeys/challenge", h.Challenge)
+	mux.HandleFunc("POST /passkeys", h.Register)
+	mux.HandleFunc("DELETE /passkeys/{id}", h.Remove)
 	mux.HandleFunc("DELETE /sessions", h.SignOut)
 }
`
