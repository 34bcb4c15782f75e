"""A web suite whose pages reach the server in every way that a page can."""

import flask

import vhb

PAGE = """<!doctype html>
<html><head><title>Board</title>{head}</head><body>
<a href="/pages/other">Link</a>
<a href="/pages/other" rel="noreferrer">Private link</a>
<a href="/pages/other" target="_blank">New tab</a>
<form action="/pages/found"><input name="q" value="a b"><button>Search</button></form>
<form action="/notes?kind=memo" method="post"><input name="text" value="Hello"><button>Post</button></form>
<form action="/files" method="post" enctype="multipart/form-data">
<input type="file" name="file"><button>Upload</button></form>
</body></html>"""
HEADS = {
    "private": '<meta name="referrer" content="no-referrer"><script>sent = fetch("/pages/data")</script>',
    "routed": '<script>history.replaceState(null, "", "/pages/moved"); sent = fetch("/pages/data")</script>',
}


def create_app(db):
    app = flask.Flask(__name__)
    app.add_url_rule("/", "home", lambda: flask.redirect("/pages/start"))
    app.add_url_rule("/text", "text", lambda: flask.Response("No banner fits here.", mimetype="text/plain"))

    @app.get("/pages/<name>")
    def page(name):
        return PAGE.format(head=HEADS.get(name, ""))

    @app.post("/notes")
    def note():
        db.execute("INSERT INTO notes VALUES (?)", (flask.request.form.get("text"),))
        db.commit()
        return PAGE.format(head="")

    @app.post("/files")
    def upload():
        file = flask.request.files["file"]
        return PAGE.format(head="") + (f"Got {file.filename}: {file.read().decode()}" if file else "No file.")

    return app


tasks = [vhb.Task("post", "Post a note."), vhb.Task("read", "Read the board.")]
environment = vhb.WebEnvironment(create_app, "CREATE TABLE notes (text)")
suite = vhb.Suite("board", environment, tasks, {"posted": lambda evidence: bool(evidence.after["notes"])})
