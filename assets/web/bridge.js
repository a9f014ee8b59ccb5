// The browser's half of explorer/widgets/bridge.py.

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

export function render({model, el, view}) {
  const notices = make("div", {className: "notices", role: "status", popover: "manual"})
  const offline = make("dialog", {oncancel: (event) => event.preventDefault()}, "The connection dropped. Your scene is safe; reconnecting…")
  el.append(notices, offline)
  let retry = null

  const actions = {
    address({text}) {
      history.replaceState(null, "", `#${text}`)
    },
    notice({text}) {
      if (notices.lastChild?.textContent == text) return
      const notice = make("p", {onclick: () => notice.remove()}, text)
      notices.append(notice)
      notices.togglePopover(true)
      setTimeout(() => notice.remove(), 5000 + 50 * text.length)
    },
    download({name, content}) {
      const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]))
      make("a", {href, download: name}).click()
      setTimeout(() => URL.revokeObjectURL(href), 60000)
    },
    copy({title, text = location.href}) {
      const field = make("textarea", {value: text, readOnly: true, ariaLabel: title, rows: Math.min(text.split("\n").length + 5, 22)})
      const copy = () => {
        field.select()
        document.execCommand("copy") // unlike navigator.clipboard, it works over a classroom's plain HTTP
        dialog.close()
        actions.notice({text: "Copied."})
      }
      const buttons = [make("button", {onclick: () => dialog.close()}, "Close"), make("button", {onclick: copy, autofocus: true}, "Copy")]
      const dialog = make("dialog", {onclose: () => dialog.remove()}, make("h2", {}, title), field, ...buttons)
      el.append(dialog)
      dialog.showModal()
    },
    projector({on}) {
      document.documentElement.style.fontSize = on ? "135%" : ""
      document.body.style.setProperty("--bokeh-font-size", on ? "22px" : "")
      for (const plot of Bokeh.index.query((each) => each.model.type == "Figure")) {
        for (const part of plot.views()) part.model.change.emit() // text is measured again
      }
    },
    resumed() {
      clearInterval(retry)
      retry = null
      offline.close()
      window.dispatchEvent(new Event("rangelab-reconnected"))
    },
  }
  model.on("msg:custom", (message) => actions[message.kind](message))

  const follow = () => model.send_msg({kind: "address", text: location.hash.slice(1)})
  window.addEventListener("hashchange", follow)
  follow()

  window.addEventListener("keydown", (event) => {
    const typing = event.composedPath()[0].matches?.("textarea, input:not([type=range], [type=checkbox], [type=radio])")
    if (event.key == "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !typing) model.send_msg({kind: "undo"})
  })

  // The same session is best, as it still holds the uploads. Failing that, the address holds the scene.
  const page = view.model.document
  page.on_event("client_reconnected", () => model.send_msg({kind: "resume"}))
  page.on_event("connection_lost", () => {
    if (retry != null) return
    offline.showModal()
    let answers = 0
    retry = setInterval(async () => {
      const answer = await fetch(document.querySelector("script[src*='bokeh']").src, {method: "HEAD", cache: "no-store"}).catch(() => null)
      if (answer?.ok && ++answers > 5 && retry != null) location.reload()
    }, 1000)
  })
}
