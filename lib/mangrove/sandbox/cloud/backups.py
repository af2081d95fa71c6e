"""Firestore's list of backups. It holds what a test puts there, and no data."""

import grpc
from google.cloud.firestore_admin_v1.types import backup, firestore_admin

from mangrove.sandbox.cloud import rpc


class BackupService:
    def __init__(self) -> None:
        self.backups: list[backup.Backup] = []

    def handler(self) -> grpc.GenericRpcHandler:
        return rpc.service(
            "google.firestore.admin.v1.FirestoreAdmin",
            {"ListBackups": (firestore_admin.ListBackupsRequest, self._list)},
        )

    def _list(
        self, request: firestore_admin.ListBackupsRequest
    ) -> firestore_admin.ListBackupsResponse:
        rpc.require_name(request.parent, rf"{rpc.PROJECT}/locations/-")
        rpc.require_only(request, "parent")
        project = request.parent.removesuffix("locations/-")
        own = [each for each in self.backups if each.database.startswith(project)]
        return firestore_admin.ListBackupsResponse(backups=own)
