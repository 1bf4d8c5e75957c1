"""The official TypeScript client over stdio, HTTP and SSE, then through deploy/nginx.conf, with TLS, to two replicas.

python -m bench.service.typescript
"""

import os
import shutil
import ssl
import subprocess
from contextlib import closing

import trustme

from bench.service import node
from bench.service.rig import free_port, nginx, replicas, workspace
from tests.product import COMMAND, Product
from tests.server.http.service import EVERYONE, bearer
from tests.site import Site


def client(title, *arguments, **env):
    print(title, flush=True)
    script = shutil.copy(node.HERE / "client.mjs", node.CACHE)
    subprocess.run([node.NODE, script, *arguments], env=os.environ | env, check=True, timeout=300)


def shipped_proxy(folder, port, services):
    """The file as it is shipped, with this machine's ports and paths."""
    text = (node.HERE.parent.parent / "deploy/nginx.conf").read_text()
    for shipped, here in {
        "server browsergate:8931;": "".join(f"server 127.0.0.1:{service.port};" for service in services),
        "listen 8443": f"listen 127.0.0.1:{port}",
        "/run/secrets/tls_cert": f"{folder}/tls.pem",
        "/run/secrets/tls_key": f"{folder}/tls.pem",
        "/dev/stdout": f"{folder}/access.log",
    }.items():
        assert shipped in text, shipped
        text = text.replace(shipped, here)
    return text


def behind_nginx(folder, page):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "tls.pem")
    config = f'{EVERYONE}[server]\nurl = "https://localhost:{port}"\ntls_proxy = true\nsse = true\n'
    trust = ssl.create_default_context(cafile=folder / "ca.pem")
    with (
        replicas(folder, config, 2, postgres=True, tls=trust) as services,
        nginx(folder, shipped_proxy(folder, port, services), port),
    ):
        front, token = services[0], services[0].token("alice")
        trusting = {"NODE_EXTRA_CA_CERTS": f"{folder}/ca.pem"}
        client("Through nginx with TLS, to two replicas", page, "http", front.url, TOKEN=token, **trusting)
        assert f'resource_metadata="{front.url}/' in front.initialize().headers["www-authenticate"]
        assert front.initialize(token, Origin="https://evil.example").status_code == 403
        assert front.initialize(token, Host="evil.example").status_code == 421
        assert front.http.post("/replica/call", headers=bearer(token)).status_code == 404
        for _ in range(40):
            front.call(token, "list_profiles", {}).raise_for_status()
        shares = [service.log.count("list_profiles by") for service in services]
        assert all(shares), shares
        print(f"  no token, a foreign Origin and a foreign Host were refused; stateless calls were split {shares}")


def main():
    node.install()
    with workspace() as folder, closing(Site({"/": "<h1>Regions</h1>"})) as site:
        client("On this machine", site.url, "stdio", *COMMAND, **Product(folder / "stdio").env)
        with replicas(folder, EVERYONE, arguments=["--sse"]) as [service]:
            client("Directly", site.url, "http", service.url, TOKEN=service.token("alice"))
        behind_nginx(folder, site.url)


if __name__ == "__main__":
    main()
