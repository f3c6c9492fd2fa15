# Six weeks of invented support emails, oldest first, which `whetstone serve --example` learns from one week at a time.
# [-Words-] were in the draft and {+words+} in the final. No rule is written here: Whetstone finds them in the edits.
# The drafts follow the rules that were live in their week, as a model's would.

- greeting: "[-Dear-]{+Hi+}"
  sign_off: "[-Best regards-]{+Thanks+}"
  emails:
    - {
        author: Mina,
        to: Leo,
        input: My kettle arrived with a dented lid.,
        reply: "[-We apologize for the inconvenience. -]A new lid ships today, and you can [-utilize-]{+use+} the old one until it comes.",
      }
    - {
        author: Tom,
        to: Priya,
        input: The discount code does not work.,
        reply: "That code only works on full-price items. [-Kindly remove-]{+Remove+} the sale items from your basket and try it again.",
      }
    - {
        author: Ana,
        to: Omar,
        input: My order has not moved since Monday.,
        reply: "[-We apologize for the inconvenience. -]I have asked the depot to trace it, and I will write again by Friday.",
      }
    - {
        author: Mina,
        to: Jonas,
        input: Is the steel pot fine on induction?,
        reply: "It is. It works on induction, gas and ceramic hobs, and it is safe in the oven too.[- Please do not hesitate to contact us with further questions.-]",
      }
    - {
        author: Tom,
        to: Sara,
        input: I got two whisks but ordered one.,
        reply: "[-We apologize for the inconvenience. -]The second whisk was our slip, so please keep it. You were charged for only one.",
      }
    - {
        author: Ana,
        to: Ivy,
        input: Can the grater go in the dishwasher?,
        reply: "Yes. Put it on the top rack, so that the blades stay sharp.[- Please do not hesitate to contact us with further questions.-]",
      }
    - {
        author: Mina,
        to: Hugo,
        input: I was charged twice.,
        reply: "[-We apologize for the inconvenience. -]One of the two charges is only a hold by your bank. It will [-disappear-]{+drop off by itself+} this week.",
      }
    - {
        author: Tom,
        to: Ella,
        input: Can I send back the pan I bought last week?,
        reply: "Yes, you can return the pan within 30 days. The label is on your order page.",
      }

- greeting: Hi
  sign_off: Thanks
  emails:
    - {
        author: Ana,
        to: Ravi,
        input: The scale shows an error.,
        reply: "That message means the battery is low. [-Kindly swap-]{+Swap+} it for a new one.[- Please do not hesitate to contact us with further questions.-]",
      }
    - {
        author: Mina,
        to: Nora,
        input: Do you sell spare blender jugs?,
        reply: "We do. They are back in stock next week, and I have put you down for a reminder.[- Please do not hesitate to contact us with further questions.-]",
      }
    - {
        author: Tom,
        to: Felix,
        input: How do I clean the cast iron pan?,
        reply: "Rinse it with hot water and [-utilize-]{+use+} a stiff brush. Dry it at once, then rub in a [-little-]{+drop of+} oil.",
      }
    - {
        author: Ana,
        to: Maya,
        input: Can I change my delivery address?,
        reply: "You can, since your [-package-]{+parcel+} has not left us yet. Send me the new address today.",
      }
    - {
        author: Mina,
        to: Karl,
        input: Where is my invoice?,
        reply: "It is attached, and there is a copy on your order page.[- Please do not hesitate to contact us with further questions.-]",
      }
    - {
        author: Tom,
        to: Zoe,
        input: My chopping board has warped.,
        reply: "Wet the hollow side and leave it under a weight [-in order to-]{+to+} flatten it. If that fails, I will send another.",
      }
    - {
        author: Ana,
        to: Ben,
        input: Do you deliver to Ireland?,
        reply: "We do, and delivery is free for orders over 40 euros.[- Please do not hesitate to contact us with further questions.-]",
      }
    - {
        author: Mina,
        to: Lena,
        input: Is the apron pure cotton?,
        reply: "It is, apart from the buckle. Wash it cool, or it [-may-]{+will+} shrink a little.",
      }

- greeting: Hi
  sign_off: Thanks
  emails:
    - {
        author: Tom,
        to: Amir,
        input: Which stone should I sharpen my knife on?,
        reply: "Our chefs [-utilize-]{+use+} the fine side every month. [-Kindly soak-]{+Soak+} the stone for ten minutes first.",
      }
    - {
        author: Ana,
        to: Greta,
        input: My pepper mill is stuck.,
        reply: "A damp peppercorn has probably jammed it. [-Kindly empty-]{+Empty+} the mill, and grind some dry rice [-in order to-]{+to+} clear it.",
      }
    - {
        author: Mina,
        to: Paul,
        input: Are metal spoons all right in the non-stick pan?,
        reply: "They scratch the coating, so please [-utilize-]{+use+} wood or silicone. [-This will extend its lifespan.-]{+It will last years longer.+}",
      }
    - {
        author: Tom,
        to: Rosa,
        input: Nobody was home for the delivery.,
        reply: "The driver left your [-package-]{+parcel+} at the corner shop. [-Kindly take-]{+Take+} some photo ID when you collect it.",
      }
    - {
        author: Ana,
        to: Dan,
        input: The apron is too small.,
        reply: "We can swap it for a larger one within 30 days. [-Kindly reply-]{+Reply+} with the size you would like.",
      }
    - {
        author: Mina,
        to: Yuki,
        input: Can I make soup in the blender?,
        reply: "Yes, but let it cool a little and [-utilize-]{+use+} the lowest speed. [-Exercise caution with-]{+Hold down+} the lid.",
      }
    - {
        author: Tom,
        to: Iris,
        input: I forgot my password.,
        reply: "I have sent you a link to set a new one. It [-remains valid-]{+works+} for an hour.",
      }
    - {
        author: Ana,
        to: Sam,
        input: Does the teapot come with a strainer?,
        reply: "It does. The strainer is steel, and lifts out for cleaning.",
      }

- greeting: Hi
  sign_off: Thanks
  emails:
    - {
        author: Mina,
        to: Theo,
        input: My new wok is sticky.,
        reply: "That is a protective film. Scrub it off, then heat some oil [-in order to-]{+to+} season the steel.",
      }
    - {
        author: Tom,
        to: Alba,
        input: When will my order ship?,
        reply: "Your [-package-]{+parcel+} leaves us this afternoon, and you will get a tracking link tonight.",
      }
    - {
        author: Ana,
        to: Finn,
        input: The kettle is full of limescale.,
        reply: "Boil equal parts of water and vinegar [-in order to-]{+to+} loosen it. Then rinse the kettle twice.",
      }
    - {
        author: Mina,
        to: Cleo,
        input: The box arrived open.,
        reply: "Please send me a photo of the [-package-]{+parcel+} as it came. I will replace anything that is missing.",
      }
    - {
        author: Tom,
        to: Max,
        input: How do I stop the newsletter?,
        reply: "I have taken you off the list. You [-may still receive-]{+might get+} one more this week.",
      }
    - {
        author: Ana,
        to: Edith,
        input: Can you gift-wrap my order?,
        reply: "We can. I will wrap the whole [-package-]{+parcel+} myself, and leave the prices out.",
      }
    - {
        author: Mina,
        to: Joel,
        input: The mixer will not start.,
        reply: "The bowl must click into place [-in order to-]{+to+} release the safety catch. Turn it to the right.",
      }
    - {
        author: Tom,
        to: Vera,
        input: Is the glass dish safe in the freezer?,
        reply: "Yes. Let it thaw before it goes into a hot oven.",
      }

- greeting: Hi
  sign_off: Thanks
  emails:
    - {
        author: Ana,
        to: Otto,
        input: Can I collect my order in person?,
        reply: "You can. Your parcel will be at our counter from noon tomorrow.",
      }
    - {
        author: Mina,
        to: Pia,
        input: My wooden spoon has split.,
        reply: "That should not happen so soon. A new one is on its way, [-free of charge-]{+on us+}.",
      }
    - {
        author: Tom,
        to: Noah,
        input: Which pan is best for pancakes?,
        reply: "Most people use the flat steel one. It heats evenly, and has a low rim.",
      }
    - {
        author: Ana,
        to: Tess,
        input: Could I have a receipt in my company's name?,
        reply: "Of course. Send me its name and address, and I will make one out today.",
      }
    - {
        author: Mina,
        to: Ali,
        input: The timer is too quiet.,
        reply: "There is a small switch on the back. Slide it [-upwards-]{+up+} for the loud ring.",
      }
    - {
        author: Tom,
        to: Wren,
        input: Do you sell single forks?,
        reply: "Not on the site, but I can add one to your next order. [-Let me know-]{+Just tell me+} the pattern.",
      }
    - {
        author: Ana,
        to: Luca,
        input: Why has my copper pot gone dark?,
        reply: "Copper does that with heat, and it does no harm. Lemon and salt bring the shine back.",
      }
    - {
        author: Mina,
        to: Hana,
        input: I ordered the wrong colour.,
        reply: "I have changed it to green. The order still ships [-tomorrow-]{+today+}.",
      }

# The shop has lengthened its return period, and renamed its vouchers. Nobody has told the skill.
- greeting: Hi
  sign_off: Thanks
  emails:
    - {
        author: Tom,
        to: Bea,
        input: The knife is not what I expected.,
        reply: "That is no problem. You can send it back within [-30-]{+60+} days, and the refund goes to the card you paid with.",
      }
    - {
        author: Ana,
        to: Emil,
        input: Can I exchange a present without a receipt?,
        reply: "You can swap it within [-30-]{+60+} days of delivery. Tell me who ordered it, and I will find the order.",
      }
    - {
        author: Mina,
        to: Ruth,
        input: What can I give someone who has everything?,
        reply: "A [-voucher-]{+gift card+} is the safe choice. It arrives by email on the day that you pick, with your own message.",
      }
    - {
        author: Tom,
        to: Gus,
        input: Is the roasting tin too big for my oven?,
        reply: "It is 42 cm wide with its handles. If it does not fit, you can return it within [-30-]{+60+} days.",
      }
    - {
        author: Ana,
        to: Lily,
        input: I have lost my code.,
        reply: "I found your [-voucher-]{+gift card+} and have sent it again. The whole balance is still on it.",
      }
    - {
        author: Mina,
        to: Ivo,
        input: The toaster is too loud for me.,
        reply: "You can return the toaster within [-30-]{+60+} days of delivery. Pack it in its box, and we will collect it.",
      }
    - {
        author: Tom,
        to: Faye,
        input: Can I pay in two ways?,
        reply: "Yes. Enter the [-voucher-]{+gift card+} first at the checkout, and then pay the rest as you usually do.",
      }
    - {
        author: Ana,
        to: Cal,
        input: Does the ladle hang on a rail?,
        reply: "It does. The hook on its handle fits any rail up to 2 cm thick.",
      }
