"""As a program, checks the page's server on PLAINFIT_PORT."""

import os
import sys
from http import HTTPStatus
from http.client import HTTPConnection

if __name__ == "__main__":
    connection = HTTPConnection("127.0.0.1", int(os.environ["PLAINFIT_PORT"]), timeout=3)
    try:
        connection.request("GET", "/_stcore/health")
        sys.exit(connection.getresponse().status != HTTPStatus.OK)
    except OSError as error:
        sys.exit(f"The page is not answering: {error}")
