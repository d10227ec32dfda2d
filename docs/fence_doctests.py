"""For the reference: show each docstring's doctest as code, where Markdown would take `>>>` for a quotation."""

import re

import griffe

DOCTEST = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)


class FenceDoctests(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: object) -> None:
        if obj.docstring:
            obj.docstring.value = DOCTEST.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)
