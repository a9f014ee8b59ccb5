// The browser's half of explorer/widgets/bridge.py.

const make = (tag, properties, ...children) => {
  const element = Object.assign(document.createElement(tag), properties)
  element.append(...children)
  return element
}

const usualSizes = new WeakMap()

// Thicker lines, larger markers and larger numbers in every figure, in this browser only.
function enlarge(page, on, zoom) {
  for (const part of page.all_models) {
    if (on == usualSizes.has(part)) continue
    const larger = {}
    for (const [key, factor] of Object.entries({size: 1.2 * zoom, y_offset: 1.2 * zoom, line_width: 1.7})) {
      if (typeof part[key]?.value == "number") larger[key] = {value: factor * part[key].value}
    }
    if (part.type == "Text") larger.text_font_size = {value: `${13.5 * zoom}px`}
    if (part.type.endsWith("Axis")) Object.assign(larger, {major_label_text_font_size: `${13 * zoom}px`, axis_label_text_font_size: `${14 * zoom}px`})
    const usual = usualSizes.get(part)
    if (on) usualSizes.set(part, Object.fromEntries(Object.keys(larger).map((key) => [key, part[key]])))
    else usualSizes.delete(part)
    part.setv(usual ?? larger, {sync: false})
  }
}

const resume = (session) => location.replace(`?bokeh-session-id=${session}${location.hash}`)

export function render({model, el, view}) {
  // A reload goes back to the session that holds the uploads; a copy of the tab does not.
  if (history.state?.session && performance.getEntriesByType("navigation")[0].type == "reload") return resume(history.state.session)
  const show = (address) => history.replaceState({session: model.holds_files && model.session}, "", address)
  model.on("holds_files", () => show(location.href))

  const notices = make("div", {className: "notices", role: "status", popover: "manual"})
  const offline = make("dialog", {oncancel: (event) => event.preventDefault()}, "The connection dropped. Your scene is safe; reconnecting…")
  el.append(notices, offline)
  const page = view.model.document
  let enlarging = null

  const actions = {
    address({text}) {
      show(`#${text}`)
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
      // A projector with few pixels fills the same wall, so its type needs less enlarging.
      const zoom = on ? Math.min(Math.max(Math.min(innerHeight / 660, innerWidth / 1100), 1.12), 1.35) : 1
      document.documentElement.style.fontSize = `${100 * zoom}%`
      model.send_msg({kind: "zoom", text: String(zoom)})
      clearInterval(enlarging)
      enlarge(page, on, zoom)
      if (on) enlarging = setInterval(() => enlarge(page, on, zoom), 500) // tabs bring new figures
    },
  }
  model.on("msg:custom", (message) => actions[message.kind](message))

  show(location.pathname + location.hash) // a shared address must not name the session
  const follow = () => {
    show(location.href) // a pasted link is a new entry in the history, which knows no session yet
    model.send_msg({kind: "address", text: location.hash.slice(1)})
  }
  window.addEventListener("hashchange", follow)
  follow()

  window.addEventListener("keydown", (event) => {
    const typing = event.composedPath()[0].matches?.("textarea, input:not([type=range], [type=checkbox], [type=radio])")
    if (event.key == "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !typing) model.send_msg({kind: "undo"})
  })

  // Load the page again from the same session, which holds the uploads. If that is gone, the address holds the scene.
  page.on_event("connection_lost", async () => {
    offline.showModal()
    const probe = document.querySelector("script[src*='bokeh']").src
    do await new Promise((resolve) => setTimeout(resolve, 1000))
    while (!(await fetch(probe, {method: "HEAD", cache: "no-store"}).catch(() => null))?.ok)
    if (model.session) resume(model.session)
    else location.reload()
  })
}
