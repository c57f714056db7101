import type { JSX } from "preact";
import type { Claim } from "../../model/claims";
import { counted } from "../../model/numbers";
import { Verdict } from "./Verdict";

type Graded = Pick<Claim, "name" | "written" | "verdict" | "message" | "first">;

const WORDS = {
  pass: "Your gradients are right",
  fail: "Your backward pass is wrong",
  inconclusive: "Not sure of your gradients",
};

/** The verdict on the gradients that a program works out by hand. */
export function OwnBackwardPass({ claims }: { claims: Graded[] }): JSX.Element {
  const decisive =
    claims.find((each) => each.first) ??
    claims.find((each) => each.verdict === "fail") ??
    claims.find((each) => each.verdict === "inconclusive");
  const right = claims.filter((each) => each.verdict === "pass").length;
  return (
    <Verdict verdict={decisive?.verdict ?? "pass"} words={WORDS}>
      You have {right} of {counted(claims.length, "gradient")} right.{" "}
      {decisive && (
        <>
          Look at <code>{decisive.written ?? decisive.name}</code>. {decisive.message}
        </>
      )}
    </Verdict>
  );
}
