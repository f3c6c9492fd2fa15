# Invented emails, for trying `whetstone import`. The team has four safe habits, and keeps correcting a return period that the skill has wrong.

- id: example-01
  input: My kettle arrived with a dented lid.
  ai_draft: |-
    Dear Mina,

    We apologize for the inconvenience. A new lid ships today, and you can utilize the old one until it comes. Write if it does not fit.

    Best regards,
    The support team
  human_final: |-
    Hi Mina,

    A new lid ships today, and you can use the old one until it comes. Write if it does not fit.

    Thanks,
    The support team

- id: example-02
  input: Can I send back the pan I bought last week?
  ai_draft: |-
    Dear Tom,

    Yes, you can return the pan within 30 days. Kindly pack it in its box and utilize the label on your order page.

    Best regards,
    The support team
  human_final: |-
    Hi Tom,

    Yes, you can return the pan within 60 days. Pack it in its box and use the label on your order page.

    Thanks,
    The support team

- id: example-03
  input: The discount code does not work.
  ai_draft: |-
    Dear Priya,

    That code only works on full-price items. Kindly remove the sale items from your basket and try it again.

    Best regards,
    The support team
  human_final: |-
    Hi Priya,

    That code only works on full-price items. Remove the sale items from your basket and try it again.

    Thanks,
    The support team

- id: example-04
  input: Is the steel pot fine on induction?
  ai_draft: |-
    Dear Jonas,

    It is. You can utilize it on induction, gas and ceramic hobs, and it is safe in the oven too.

    Best regards,
    The support team
  human_final: |-
    Hi Jonas,

    It is. You can use it on induction, gas and ceramic hobs, and it is safe in the oven too.

    Thanks,
    The support team

- id: example-05
  input: I got two whisks but ordered one.
  ai_draft: |-
    Dear Ana,

    The second whisk was our slip, so please keep it. You were charged for only one.

    Best regards,
    The support team
  human_final: |-
    Dear Ana,

    The second whisk was our slip, so please keep it. You were charged for only one.

    Best regards,
    The support team

- id: example-06
  input: The knife is not what I expected.
  ai_draft: |-
    Dear Leo,

    That is no problem. You can send it back within 30 days, and the refund goes to the card you paid with.

    Best regards,
    The support team
  human_final: |-
    Hi Leo,

    That is no problem. You can send it back within 60 days, and the refund goes to the card you paid with.

    Thanks,
    The support team

- id: example-07
  input: How do I clean the cast iron pan?
  ai_draft: |-
    Dear Sara,

    Rinse it with hot water and utilize a stiff brush. Dry it at once, then rub in a little oil.

    Best regards,
    The support team
  human_final: |-
    Hi Sara,

    Rinse it with hot water and use a stiff brush. Dry it at once, then rub in a drop of oil.

    Thanks,
    The support team

- id: example-08
  input: My parcel has not moved since Monday.
  ai_draft: |-
    Dear Omar,

    We apologize for the inconvenience. I have asked the carrier to trace it, and I will write again by Friday.

    Best regards,
    The support team
  human_final: |-
    Hi Omar,

    I have asked the carrier to trace it, and I will write again by Friday.

    Thanks,
    The support team

- id: example-09
  input: Can I exchange a gift without a receipt?
  ai_draft: |-
    Dear Ella,

    You can, within 30 days of delivery. Kindly tell me the name of the person who ordered it, and I will find the order.

    Best regards,
    The support team
  human_final: |-
    Hi Ella,

    You can, within 60 days of delivery. Tell me the name of the person who ordered it, and I will find the order.

    Thanks,
    The support team

- id: example-10
  input: The scale shows an error.
  ai_draft: |-
    Dear Ravi,

    That message means the battery is low. Kindly swap it, and utilize a flat surface when you switch the scale on.

    Best regards,
    The support team
  human_final: |-
    Hi Ravi,

    That message means the battery is low. Swap it, and use a flat surface when you switch the scale on.

    Thanks,
    The support team

- id: example-11
  input: Do you sell spare blender jugs?
  ai_draft: |-
    Dear Nora,

    We do. They are back in stock next week, and I have put you on the list for a reminder.

    Best regards,
    The support team
  human_final: |-
    Hi Nora,

    We do. They are back in stock next week, and I have put you down for a reminder.

    Thanks,
    The support team

- id: example-12
  input: The apron is too small.
  ai_draft: |-
    Dear Felix,

    We can swap it for a larger one within 30 days. Kindly reply with the size you would like.

    Best regards,
    The support team
  human_final: |-
    Hi Felix,

    We can swap it for a larger one within 60 days. Reply with the size you would like.

    Thanks,
    The support team

- id: example-13
  input: Can the grater go in the dishwasher?
  ai_draft: |-
    Dear Ivy,

    Yes. Kindly put it on the top rack, so that the blades stay sharp.

    Best regards,
    The support team
  human_final: |-
    Hi Ivy,

    Yes. Put it on the top rack, so that the blades stay sharp.

    Thanks,
    The support team

- id: example-14
  input: I was charged twice.
  ai_draft: |-
    Dear Hugo,

    One of the two charges is only a hold by your bank. It will drop off by itself this week.

    Best regards,
    The support team
  human_final: |-
    Dear Hugo,

    One of the two charges is only a hold by your bank. It will drop off by itself this week.

    Best regards,
    The support team
