"""Types into a CodeMirror editor and reads it. Its DOM holds only the lines in view."""

_TEXT = """async (content) => {
    const {name} = performance.getEntriesByType("resource").find(({name}) => name.endsWith("/codemirror.js"));
    return (await import(name)).EditorView.findFromDOM(content).state.doc.toString();
}"""


class CodeBox:
    def __init__(self, scope):
        self.content = scope.locator(".cm-content")

    @property
    def value(self):
        return self.content.evaluate(_TEXT)

    def press(self, key):
        self.content.press(key)

    def fill(self, text):
        self.press("Control+a")
        if text:
            self.content.page.keyboard.insert_text(text)
        else:
            self.press("Delete")

    def expect(self, text):
        for _ in range(100):
            if self.value == text:
                return
            self.content.page.wait_for_timeout(50)
        assert self.value == text
