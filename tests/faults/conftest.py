from tests.download.loopback import server as server
