"""An issuer of JWTs whose keys and claims a test chooses."""

import json
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from tests.site import Response, Site

AUDIENCE = "https://gate.example/mcp"


class Issuer(Site):
    def __init__(self):
        super().__init__()
        discovery = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        self.routes["/.well-known/openid-configuration"] = Response(json.dumps(discovery), "application/json")
        self.rotate("first")

    def rotate(self, id, use="sig"):
        self.id, self.key = id, ec.generate_private_key(ec.SECP256R1())
        public = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        self.jwks = json.dumps({"keys": [public | {"kid": id, "use": use}]})
        self.routes["/keys"] = Response(self.jwks, "application/json")

    def claims(self, **changes):
        """A claim given as None is left out."""
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "alice", "exp": time.time() + 600} | changes
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, **changes):
        return jwt.encode(self.claims(**changes), self.key, "ES256", {"kid": self.id})

    def table(self, name="corp", more=""):
        return f'[[auth.issuer]]\nname = "{name}"\nissuer = "{self.url}"\n{more}\n'
