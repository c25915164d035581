version: 1
should:
  - Create a skill for our release process.
  - My deploy skill never gets picked. Can you improve its description?
  - Turn these review rules into a SKILL.md.
should_not:
  - Write a README for this project.
  - Add a skills field to the user profile form.
