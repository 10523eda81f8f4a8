"""A throwaway certificate authority."""

import trustme


def certify(folder, *names):
    """Writes a new authority and a certificate from it, and gives the settings that name them."""
    authority = trustme.CA()
    issued = authority.issue_cert(*names or ["127.0.0.1"])
    blobs = {
        "CA": authority.cert_pem,
        "CERT": issued.cert_chain_pems[0],
        "KEY": issued.private_key_pem,
    }
    for name, blob in blobs.items():
        blob.write_to_path(folder / f"{name.lower()}.pem")
    return {f"PLAINFIT_TLS_{name}": str(folder / f"{name.lower()}.pem") for name in blobs}
