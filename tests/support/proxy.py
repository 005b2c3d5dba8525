"""nginx on a local port, ending TLS in front of a server as a deployment does."""

import asyncio
import shutil
import socket
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.server import eventually

HOST = "triage.localhost"  # Chromium resolves it to this machine, and the server does not take it for `localhost`

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate tls.pem; ssl_certificate_key tls.pem;
    location / {{ proxy_pass {upstream}; {directives} }}
  }}
}}
"""


@asynccontextmanager
async def https_proxy(upstream, directory, directives=""):
    """Yields its URL."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    assert program, "This test needs nginx. On Debian: sudo apt-get install nginx"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    directory.mkdir()
    (directory / "tls.pem").write_bytes(_key_and_certificate())
    upstream = upstream.replace("localhost", "127.0.0.1")
    (directory / "nginx.conf").write_text(CONFIGURATION.format(port=port, upstream=upstream, directives=directives))
    nginx = await asyncio.create_subprocess_exec(program, "-p", directory, "-c", "nginx.conf", "-e", "stderr")
    try:
        await eventually((directory / "nginx.pid").exists)  # written once it listens
        yield f"https://{HOST}:{port}"
    finally:
        nginx.terminate()
        await nginx.wait()


def _key_and_certificate():
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={HOST}")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    certificate = builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate
