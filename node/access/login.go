// Package access knows who may do what: users, roles, API keys and browsers' sessions.
//
// They are records of the cluster state, which holds only hashes of their secrets. This package reads a state and plans
// changes to it, and the node carries those out. Start at login.go, which turns a credential into an Identity.
// privilege.go says which privileges include which, and throttle.go bounds the cost of wrong passwords.
package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/sinan-search/sinan/cluster/state"
	"github.com/sinan-search/sinan/internal/apierr"
	"github.com/sinan-search/sinan/internal/caller"
)

// States gives a node's cluster state.
type States interface {
	State() *state.State
	// Joined waits until there is one.
	Joined(context.Context) (*state.State, error)
}

// A Login checks credentials. It is safe for concurrent use.
type Login struct {
	states   States
	admin    []byte   // the digest of the admin's password
	salt     string   // of the digests in verified
	verified sync.Map // of *proof, by user name
	throttle *throttle
}

// A proof is the digest of a password that was found to fit a hash.
type proof struct {
	hash   string
	digest [sha256.Size]byte
}

// salted returns the digest of a password for a proof. It is on every request's path, and allocates nothing.
func (l *Login) salted(password string) [sha256.Size]byte {
	return sha256.Sum256(append(append(make([]byte, 0, 128), l.salt...), password...))
}

// NewLogin returns the login of a node.
func NewLogin(states States, adminPassword string) *Login {
	return &Login{states: states, admin: digest(adminPassword), salt: randomText(12), throttle: newThrottle()}
}

// An Identity is someone who has logged in. What it allows follows later changes to its user, roles and key.
type Identity struct {
	states  States
	user    *User        // as at login
	seen    *state.State // that of the login
	key     *Key
	session string
}

// Profile returns the user, who for an API key is its owner.
func (i *Identity) Profile() Profile { return i.user.Profile }

// Key returns the API key that was shown, or nil.
func (i *Identity) Key() *Key { return i.key }

// Caller returns the identity as requests carry it.
func (i *Identity) Caller() caller.Caller {
	c := caller.Caller{User: i.user.Name, Grant: i}
	if i.key != nil {
		c.Key = i.key.ID
	} else if i.user == admin {
		c.Grant = nil
	}
	return c
}

// Cluster implements caller.Grant.
func (i *Identity) Cluster(privilege string) bool {
	return i.allows(question{theCluster, privilege, ""})
}

// Index implements caller.Grant.
func (i *Identity) Index(privilege, name string) bool {
	return i.allows(question{oneIndex, privilege, name})
}

// Somewhere reports whether the identity holds a privilege on any name at all. For "write", any part of it will do.
func (i *Identity) Somewhere(privilege string) bool {
	if privilege == "write" {
		return i.Somewhere("create_doc") || i.Somewhere("delete")
	}
	return i.allows(question{someIndex, privilege, ""})
}

func (i *Identity) allows(q question) bool {
	s, u := i.states.State(), i.user
	if s != i.seen {
		u = user(s, u.Name)
	}
	if u == nil || !u.Enabled || i.key != nil && !keys.get(s, i.key.ID).allows(q) {
		return false
	}
	return slices.ContainsFunc(u.Roles, func(name string) bool { return role(s, name).allows(q) })
}

// Unauthenticated returns the error for a request that must log in first.
func Unauthenticated(format string, args ...any) error {
	return apierr.New(http.StatusUnauthorized, "security_exception", format, args...)
}

func same(a, b []byte) bool { return subtle.ConstantTimeCompare(a, b) == 1 }

// decoy is checked when there is no hash, so that the time does not tell which users exist.
var decoy = sync.OnceValue(func() []byte {
	hash, _ := bcrypt.GenerateFromPassword([]byte(randomText(16)), bcrypt.DefaultCost) // fails only for a long password
	return hash
})

// Password logs a user in. Only the first use of a right password costs a bcrypt hash.
func (l *Login) Password(ctx context.Context, name, password string, from netip.Addr) (*Identity, error) {
	if name == Admin && same(digest(password), l.admin) {
		return &Identity{states: l.states, user: admin}, nil
	}
	s, err := l.states.Joined(ctx)
	if err != nil {
		return nil, err
	}
	u := users.get(s, name)
	usable := u != nil && u.Enabled && len(password) <= maxPasswordBytes
	known := func() bool {
		held, ok := l.verified.Load(name)
		if !ok {
			return false
		}
		p, given := held.(*proof), l.salted(password)
		return usable && p.hash == u.Hash && same(p.digest[:], given[:])
	}
	right := known()
	if !right {
		right, err = l.throttle.try(ctx, name, from, func() bool {
			switch {
			case known(): // to a request that was ahead in the queue
			case !usable:
				_ = bcrypt.CompareHashAndPassword(decoy(), nil)
				return false
			case bcrypt.CompareHashAndPassword([]byte(u.Hash), []byte(password)) != nil:
				return false
			default:
				l.verified.Store(u.Name, &proof{u.Hash, l.salted(password)})
			}
			return true
		})
	}
	if err == nil && !right {
		err = Unauthenticated("unable to authenticate user [%.100s]", name)
	}
	if err != nil {
		return nil, err
	}
	return &Identity{states: l.states, seen: s, user: u}, nil
}

// APIKey logs the holder of an API key in.
func (l *Login) APIKey(ctx context.Context, id, secret string) (*Identity, error) {
	s, err := l.states.Joined(ctx)
	if err != nil {
		return nil, err
	}
	k := keys.get(s, id)
	if k == nil || !same(k.Hash, digest(secret)) {
		return nil, Unauthenticated("unable to authenticate with provided credentials: the API key is not known")
	}
	u := user(s, k.Owner)
	if !k.active(time.Now()) || u == nil || !u.Enabled {
		return nil, Unauthenticated("unable to authenticate with provided credentials: the API key has expired or been invalidated, or its owner is disabled")
	}
	return &Identity{states: l.states, seen: s, user: u, key: k}, nil
}

// Session logs a browser in.
func (l *Login) Session(ctx context.Context, token string) (*Identity, error) {
	s, err := l.states.Joined(ctx)
	if err != nil {
		return nil, err
	}
	id, secret, _ := strings.Cut(token, ".")
	if open := sessions.get(s, id); open != nil && time.Now().UnixMilli() < open.Expires {
		if u := user(s, open.User); u != nil && u.Enabled && same(open.Hash, l.sessionHash(secret, u)) {
			return &Identity{states: l.states, seen: s, user: u, session: id}, nil
		}
	}
	return nil, Unauthenticated("the session has ended; log in again")
}
