import Offer from "../offer";

export default function Page() {
  return <Offer />;
}
