// A fake of the parts of the Bot API that Whetstone uses. It rejects the requests that the real API rejects.
const TAG = /<(\/?)(b|i|s|u|a|code|pre|blockquote)(?: href="[^"<>]*")?>/g;

export function refusal(error_code, description, parameters = undefined) {
  return Response.json({ ok: false, error_code, description, parameters }, { status: error_code });
}

/** The text that a person sees, or null if the markup does not parse. */
function parseHtml(markup) {
  const open = [];
  for (const [, closing, name] of markup.matchAll(TAG)) {
    if (!closing) open.push(name);
    else if (open.pop() !== name) return null;
  }
  const text = markup.replace(TAG, "");
  if (open.length > 0 || /[<>]|&(?!(lt|gt|amp|quot);)/.test(text)) return null;
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&quot;", '"').replaceAll("&amp;", "&");
}

export class FakeTelegram {
  chatId = 42;
  /** The users who administer the chat, if it is a group. */
  administrators = [7];
  /** What was delivered: `message_id`, `text` as it is shown, and `buttons`. */
  messages = [];
  /** The answers to pressed buttons. */
  answers = [];
  /** Malformed requests. A test fails if any is left here. */
  invalidRequests = [];
  /** May return a Response to send instead of the normal one. */
  intercept = (_method, _body): Response | undefined => undefined;

  async handle(request) {
    const [, token, method] = /\/bot([^/]+)\/(\w+)$/.exec(request.url);
    if (token !== "1:test-token") return refusal(401, "Unauthorized");
    const body = await request.json();
    const result = this.intercept(method, body) ?? this.#resultOf(method, body);
    return result instanceof Response ? result : Response.json({ ok: true, result });
  }

  #resultOf(method, body) {
    if (method === "answerCallbackQuery") {
      return body.text?.length > 200 ? this.#reject("MESSAGE_TOO_LONG") : this.answers.push(body) > 0;
    }
    if (String(body.chat_id) !== String(this.chatId)) return refusal(400, "Bad Request: chat not found");
    if (method === "getChatAdministrators") {
      if (this.chatId > 0) return this.#reject("there are no administrators in the private chat");
      return this.administrators.map((id) => ({ status: "administrator", user: { id } }));
    }
    const message = method.startsWith("editMessage") && this.messages[body.message_id - 1];
    if (method === "editMessageReplyMarkup") body.text = message?.text ?? "gone";
    const text = body.parse_mode === "HTML" ? parseHtml(body.text) : body.text;
    const { reply_markup } = body;
    const buttons = reply_markup?.inline_keyboard.flat() ?? [];
    if (text === null) return this.#reject("can't parse entities");
    if (text.trim() === "" || text.length > 4096 || !text.isWellFormed())
      return this.#reject("message is empty, too long or not UTF-8");
    if (buttons.some((button) => new TextEncoder().encode(button.callback_data).length > 64))
      return this.#reject("BUTTON_DATA_INVALID");
    if (method === "sendMessage") {
      this.messages.push({ message_id: this.messages.length + 1, text, buttons, reply_markup });
      return this.messages.at(-1);
    }
    if (!message) return refusal(404, "Not Found");
    if (message.text === text && JSON.stringify(message.reply_markup) === JSON.stringify(reply_markup))
      return refusal(400, "Bad Request: message is not modified");
    return Object.assign(message, { text, buttons, reply_markup });
  }

  #reject(description) {
    this.invalidRequests.push(description);
    return refusal(400, `Bad Request: ${description}`);
  }

  /** The update that Telegram sends when a person presses the button with this label. */
  press(message, label, userId = 7) {
    const chat = { id: this.chatId, type: this.chatId > 0 ? "private" : "supergroup" };
    const { callback_data } = message.buttons.find((button) => button.text === label);
    const id = Math.floor(Math.random() * 1e9);
    return {
      update_id: id,
      callback_query: {
        id: String(id),
        from: { id: userId, is_bot: false, first_name: "Owner", username: "owner" },
        message: { message_id: message.message_id, chat, text: message.text, reply_markup: message.reply_markup },
        data: callback_data,
      },
    };
  }
}
