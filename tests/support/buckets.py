"""An S3 server and a Cloud Storage emulator on loopback, with a hook for answers of one's own."""

import http.client
import logging
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server


class Server:
    """`hook(request)` may give a Response in place of the server's. `seen` has each request."""

    def __init__(self, stack, answer):
        self.answer, self.hook, self.seen = answer, None, []
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        server = make_server("127.0.0.1", 0, Request.application(self._serve), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        self.url = f"http://127.0.0.1:{server.port}"

    def _serve(self, request):
        self.seen.append(f"{request.method} {request.full_path}")
        return (self.hook and self.hook(request)) or self.answer(request)

    def cut(self, request, share):
        """The usual answer, but the connection drops after a share of its body."""
        whole = self.answer(request)
        body = whole.get_data()
        request.environ["werkzeug.socket"].shutdown(socket.SHUT_RD)
        return Response(iter([body[: int(len(body) * share)]]), whole.status, whole.headers)

    def put_folder(self, folder, prefix):
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{prefix}/{path.relative_to(folder)}", path.read_bytes())


class S3(Server):
    root = "s3://datasets"

    def __init__(self, stack):
        import boto3
        from moto.backends import get_backend
        from moto.server import DomainDispatcherApplication, create_backend_app

        moto = DomainDispatcherApplication(create_backend_app)
        super().__init__(stack, lambda request: Response.from_app(moto, request.environ, True))
        stack.callback(get_backend("s3").reset)
        self.environment = {"AWS_ENDPOINT_URL": self.url}
        self.client = boto3.session.Session().client("s3", endpoint_url=self.url)
        self.client.create_bucket(Bucket="datasets")

    def put(self, key, data, encoding=None):
        more = {"ContentEncoding": encoding} if encoding else {}
        self.client.put_object(Bucket="datasets", Key=key, Body=data, **more)

    def names(self, prefix):
        page = self.client.list_objects_v2(Bucket="datasets", Prefix=prefix)
        return [item["Key"] for item in page.get("Contents", ())]

    def is_download(self, request):
        return request.method == "GET" and "tfrecord" in request.path

    def is_listing(self, request):
        return "list-type" in request.args


class Gcs(Server):
    root = "gs://datasets"

    def __init__(self, stack):
        from gcp_storage_emulator.server import create_server
        from google.auth.credentials import AnonymousCredentials
        from google.cloud import storage

        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        stack.enter_context(create_server("127.0.0.1", self._port, True, "datasets"))
        super().__init__(stack, self._ask_emulator)
        self.environment = {"STORAGE_EMULATOR_HOST": self.url}
        direct = {"api_endpoint": f"http://127.0.0.1:{self._port}"}
        client = storage.Client("test", AnonymousCredentials(), client_options=direct)
        self.bucket = client.bucket("datasets")

    def _ask_emulator(self, request):
        """Adds what the service documents and the emulator lacks: conditions, and encodings."""
        more = {}
        if self.is_download(request):
            blob = self.bucket.get_blob(request.path.partition("/o/")[2])
            asked = request.args.get("ifGenerationMatch")
            if blob and asked and asked != str(blob.generation):
                return Response(status=412)
            if blob and blob.content_encoding:
                more["Content-Encoding"] = blob.content_encoding
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        target = request.environ["RAW_URI"]
        connection.request(request.method, target, request.get_data(), dict(request.headers))
        with connection.getresponse() as answer:
            return Response(answer.read(), answer.status, dict(answer.getheaders()) | more)

    def put(self, key, data, encoding=None):
        blob = self.bucket.blob(key)
        blob.content_encoding = encoding
        blob.upload_from_string(data, "application/octet-stream")

    def names(self, prefix):
        return [blob.name for blob in self.bucket.list_blobs(prefix=prefix)]

    def is_download(self, request):
        return request.args.get("alt") == "media" and "tfrecord" in request.path

    def is_listing(self, request):
        return request.method == "GET" and request.path.endswith("/o")


@contextmanager
def serving(kind):
    """A server that clients reach by default, and one, `stray`, for what should not go by default.

    The other cloud's requests go to `stray`, so that none can leave this machine.
    """
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        stray = Server(stack, lambda _: Response(status=403))
        settings = {
            **dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy"),
            **dict.fromkeys(["AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST"], stray.url),
            **dict.fromkeys(["AWS_EC2_METADATA_DISABLED", "NO_GCE_CHECK"], "true"),
            "AWS_DEFAULT_REGION": "us-east-1",
            "GOOGLE_APPLICATION_CREDENTIALS": "/no/such/file",  # Never the developer's own.
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        server = kind(stack)
        server.stray = stray
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server
