import pymongo

from tests.support.programs import find_program
from tests.support.servers import Server

REPLICA_SET = "rs0"


class Mongod(Server):
    """A throwaway MongoDB: standalone, or a replica set of one node."""

    def __init__(self, *, replica_set=False, cache_gb=0.25):
        self.program = find_program("mongod")
        super().__init__()
        self.replica_set = replica_set
        self.cache_gb = cache_gb

    def command(self):
        command = [
            self.program,
            f"--dbpath={self.folder}",
            f"--bind_ip={self.host}",
            f"--port={self.port}",
            f"--wiredTigerCacheSizeGB={self.cache_gb}",
            "--nounixsocket",
            "--setParameter=diagnosticDataCollectionEnabled=false",
        ]
        if self.replica_set:
            # Left alone, a member lingers for 15 s when told to stop.
            no_lingering = "--setParameter=shutdownTimeoutMillisForSignaledShutdown=0"
            command += [f"--replSet={REPLICA_SET}", no_lingering]
        return command

    def client(self):
        return pymongo.MongoClient(self.host, self.port, directConnection=True)

    def is_ready(self):
        if not super().is_ready():
            return False
        with self.client() as client:
            if self.replica_set and client.local.system.replset.find_one() is None:
                members = [{"_id": 0, "host": f"{self.host}:{self.port}"}]
                client.admin.command("replSetInitiate", {"_id": REPLICA_SET, "members": members})
            return client.admin.command("hello")["isWritablePrimary"]

    def url(self, database="leveret"):
        options = f"?replicaSet={REPLICA_SET}" if self.replica_set else ""
        return f"mongodb://{self.host}:{self.port}/{database}{options}"

    def create_database(self, name):
        """MongoDB makes a database at its first write."""

    def drop_database(self, name):
        with self.client() as client:
            client.drop_database(name)
