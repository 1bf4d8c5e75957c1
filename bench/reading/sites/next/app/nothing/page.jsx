import { Late } from "../offer";

export default function Page() {
  return <Late meanwhile={null} />;
}
