// A second house style for house-style.mjs's scripted editor, with another trade, other habits and other messages.

export const SKILL = `# Guest messages

You answer guests' emails for the Fernhill Hotel, a small hotel by the sea.
Keep each reply under 90 words.
`;

const NAMES = "Aiko Bram Carys Dinesh Elke Fintan Gloria Hugo Ines Jamal Katya Liam Marta Noor Otis Pia Ravi".split(
  " ",
);
const DAYS = ["Monday", "Friday", "the 3rd of May", "next weekend", "the bank holiday", "Thursday", "the 18th"];
const MESSAGES: ((day: string) => string)[] = [
  (day) => `Could we check in early on ${day}? Our train gets in at ten.`,
  (day) => `I need to cancel my room for ${day}. Is there a fee?`,
  (day) => `We arrive on ${day} with a small dog. Is that all right?`,
  (day) => `I left a phone charger in my room on ${day}. Has it turned up?`,
  (day) => `Is there parking? We are driving down on ${day}.`,
  (day) => `Our room was very noisy on ${day} and we hardly slept.`,
  (day) => `Can you add a cot to our room for ${day}?`,
  (day) => `One of us is coeliac. What can you do for breakfast on ${day}?`,
  (day) => `Do you have a sea-view room free on ${day}?`,
];

export function ticket(n: number): { name: string; input: string } {
  const name = NAMES[n % NAMES.length] as string;
  return { name, input: `From: ${name}\n\n${MESSAGES[n % MESSAGES.length]?.(DAYS[n % DAYS.length] as string)}` };
}

export const STYLE = {
  greeting: (name: string): string => `Hello ${name},`,
  signOff: "Cheers,\nFernhill reception",
  cut: [/look(ing)? forward/i, /thank you|thanks/i, /delighted|pleased to|thrilled/i, /enjoy|safe (travels|journey)/i],
  swap: { reservation: "booking", complimentary: "free", kindly: "please", "prior to": "before", additional: "extra" },
  guidelines: `- Open with "Hello" and the guest's first name. Write no subject line.
- Do not thank the guest, do not say that you are delighted or look forward to anything, and do not wish them a good stay or journey.
- Write "booking", "free", "please", "before" and "extra" for "reservation", "complimentary", "kindly", "prior to" and "additional".
- Sign off with "Cheers," and then "Fernhill reception".`,
};
