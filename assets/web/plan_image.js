// The browser's half of explorer/views/plan/image.py. Whatever picture is chosen goes up as one small JPEG.

const MAX_FILE_BYTES = 30e6
const MAX_PIXELS = 100e6

async function shrink(file, side) {
  if (file.size > MAX_FILE_BYTES) return {refused: `A plan image may hold at most ${MAX_FILE_BYTES / 1e6} MB.`}
  const picture = new Image()
  // Loading reads only the header; the pixels are decoded when they are drawn.
  await new Promise((resolve) => Object.assign(picture, {onload: resolve, onerror: resolve, src: URL.createObjectURL(file)}))
  URL.revokeObjectURL(picture.src)
  const {naturalWidth: width, naturalHeight: height} = picture
  if (!width || !height) return {refused: "That is not a picture that the browser can read. Save the plan as PNG or JPEG."}
  if (width * height > MAX_PIXELS) return {refused: `A plan image may have at most ${MAX_PIXELS / 1e6} million pixels.`}

  const zoom = Math.min(side / Math.max(width, height), 1)
  const [columns, rows] = [width, height].map((length) => Math.max(Math.round(length * zoom), 1))
  const canvas = Object.assign(document.createElement("canvas"), {width: columns, height: rows})
  const context = Object.assign(canvas.getContext("2d"), {fillStyle: "white", imageSmoothingQuality: "high"})
  context.fillRect(0, 0, columns, rows)
  context.drawImage(picture, 0, 0, columns, rows)
  return {content: canvas.toDataURL("image/jpeg", 0.9).split(",").pop()}
}

export function render({model, el}) {
  const input = Object.assign(document.createElement("input"), {type: "file", hidden: true, accept: "image/*"})
  const button = Object.assign(document.createElement("button"), {className: "zone", textContent: "Choose or drop a plan image"})
  el.append(button, input)

  async function upload([file]) {
    if (file) model.send_msg(await shrink(file, model.side))
    input.value = ""
  }

  button.onclick = () => input.click()
  input.onchange = () => upload(input.files)
  button.ondragover = (event) => event.preventDefault()
  button.ondrop = (event) => (event.preventDefault(), upload(event.dataTransfer.files))
}
